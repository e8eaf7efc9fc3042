import pytest

LOUDNESS = """
import numpy as np
from sedboard import Audio, Detector, Events, Scores, hookimpl

class Loudness(Detector):
    name = "loudness"
    sample_rate = 16_000
    window_s: float = 0.02

    def detect(self, audio: Audio) -> Scores | Events:
        size = round(self.window_s * audio.sample_rate)
        frames = audio.samples[: len(audio.samples) // size * size].reshape(-1, size)
        return Scores(values=frames.std(axis=1), times=np.arange(len(frames) + 1) * self.window_s)

@hookimpl
def sedboard_detectors():
    return [Loudness]
"""


@pytest.fixture(scope="session")
def loudness():
    """The source of the smallest useful plugin."""
    return LOUDNESS
