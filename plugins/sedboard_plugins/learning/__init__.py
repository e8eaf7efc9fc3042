"""What the trained detectors share: windows, features, augmentation and the training loop."""
