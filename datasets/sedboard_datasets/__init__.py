"""The built-in datasets and the scene mixer, written against the public `sedboard` API."""
