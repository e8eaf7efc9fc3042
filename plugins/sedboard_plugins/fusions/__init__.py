"""The divergences that fuse the time scales of echoic log-surprise, one to a file."""

EMPTY_BIN = 1e-10
"""What an empty bin, or an overlap of zero, counts as under a logarithm or a division."""
