"""What all the unsupervised detectors promise, beyond the contract for any plugin."""

import numpy as np
import pytest
import soxr

from detectors.sounds import RATE, REGISTRY, between, events, noise, scene, scores
from sedboard import Audio

FUSED = [f"echoic-{name}" for name in ("jsd", "renyi-1", "renyi-inf", "bhattacharyya", "cramer")]
SURPRISES = [*FUSED, "log-surprise", "gaussian-surprise", "gamma-surprise"]
ALL = [*SURPRISES, "energy", "sohn-vad", "superflux", "pcen", "kayser", "kalinli"]
VARIANTS = ["energy:whiten=true,exponent=0.5,smooth_frames=5", "sohn-vad:noise=presence"]


@pytest.mark.parametrize("spec", ALL + VARIANTS)
def test_gain_changes_nothing(spec):
    loud, quiet = (events(spec, scene(4) * gain) for gain in (1, 1e-3))
    assert len(loud)
    np.testing.assert_allclose(quiet.onsets, loud.onsets)
    np.testing.assert_allclose(quiet.offsets, loud.offsets)


@pytest.mark.parametrize("spec", ALL + VARIANTS)
def test_streamed_audio_gives_the_same_curve_and_is_never_held_whole(spec, monkeypatch):
    rate = REGISTRY.detector(spec).sample_rate
    samples = scene(3 if spec == "kayser" else 13, rate)
    whole = scores(spec, samples, rate)
    monkeypatch.delattr(Audio, "samples")
    streamed = Audio.streamed(lambda: np.array_split(samples, 37), rate, len(samples) / rate)
    np.testing.assert_array_equal(scores(spec, streamed).values, whole.values)


@pytest.mark.parametrize("spec", ALL + VARIANTS)
def test_silence_and_the_shortest_clips(spec):
    assert not len(events(spec, np.zeros(2 * RATE)))
    for seconds in (0, 0.001, 0.01, 0.02, 0.11):
        assert (events(spec, noise(seconds)).offsets <= seconds + 1e-9).all()


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize("at", [1.0, 1.003, 1.005, 1.008])
def test_a_click_in_silence_is_found_where_it_is(name, at):
    samples = np.zeros(3 * 16_000)
    samples[round(at * 16_000)] = 0.5
    onsets = events(name, samples, 16_000).onsets
    # The two saliency maps blur time on purpose.
    assert onsets[0] == pytest.approx(at, abs={"kayser": 0.06, "kalinli": 0.2}.get(name, 0.025))


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize("spectrum", ["mel", "spectrogram"])
def test_a_burst_stands_out_on_either_input(name, spectrum):
    samples = noise(4)
    samples[round(2.5 * RATE) :][: RATE // 10] *= 20
    curve = scores(f"{name}:spectrum={spectrum}", samples)
    assert between(curve, 2.45, 2.65).max() > between(curve, 1.6, 2.2).max()


@pytest.mark.parametrize("name", [*SURPRISES, "energy"])
def test_the_rate_of_the_file_changes_nothing(name):
    samples = scene(6, 48_000)
    direct = events(name, samples, 48_000)
    converted = events(name, soxr.resample(samples, 48_000, 32_000), 32_000)
    assert len(direct)
    np.testing.assert_allclose(converted.onsets, direct.onsets, atol=0.011)
