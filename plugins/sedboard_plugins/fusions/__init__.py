"""The divergences that fuse the time scales of echoic log-surprise, one to a file."""
