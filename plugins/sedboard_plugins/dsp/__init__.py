"""Signal processing that several detectors share."""
