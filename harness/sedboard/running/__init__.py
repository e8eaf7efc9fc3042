"""Plans a benchmark, runs detectors in worker processes, caches their output and tunes it."""
