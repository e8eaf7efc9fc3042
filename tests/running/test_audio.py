import gc
import weakref

import numpy as np
import pytest
import soxr

from sedboard import Audio

SAMPLES = np.random.default_rng(0).normal(0, 0.1, 600_000).astype(np.float32)


def streamed(duration=600_000 / 44_100):
    return Audio.streamed(lambda: np.array_split(SAMPLES, 7), 44_100, duration)


@pytest.mark.parametrize("make", [lambda: Audio(SAMPLES, 44_100), streamed])
def test_resampled_audio_equals_soxr_and_is_freed_without_a_collection(make):
    gc.disable()
    try:
        audio = make()
        samples = audio.resampled(16_000).samples
        np.testing.assert_array_equal(samples, soxr.resample(SAMPLES, 44_100, 16_000))
        assert audio.resampled(16_000).samples is samples
        kept = weakref.ref(samples)
        del audio, samples
        assert kept() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("duration", [0, 1, 60])
def test_a_wrong_estimate_of_the_length_loses_no_sample(duration):
    np.testing.assert_array_equal(streamed(duration).samples, SAMPLES)
