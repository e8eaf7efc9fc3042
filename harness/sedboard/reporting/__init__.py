"""From result files to statistics, tables, pages and plots. It runs no detector."""
