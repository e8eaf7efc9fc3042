"""The built-in detectors and fusions, written against the public `sedboard` API."""
