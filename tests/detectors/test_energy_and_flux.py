import librosa
import numpy as np
import pytest

from detectors.sounds import RATE, REGISTRY, between, events, noise, scene, scores, tone
from sedboard import Audio


def test_energy_obeys_parseval():
    curve = scores("energy:spectrum=spectrogram", tone(1, -1, 2, 1000, 0.5))
    windowed = 0.5**2 / 2 * (np.hamming(441)[:-1] ** 2).sum()
    np.testing.assert_allclose(between(curve, 0.1, 0.9), 1024 / 2 * windowed, rtol=1e-3)


def test_whitening_finds_a_weak_sound_over_a_loud_hum():
    samples = noise(4, level=1e-3) + tone(4, -1, 5, 310, 0.5) + tone(4, 2, 2.5, 5000, 0.02)
    samples *= 1 + 0.1 * np.sin(np.arange(len(samples)) / RATE * 9)
    assert len(events("energy", samples)) > 3
    found = events("energy:whiten=true", samples)
    found = found[found.offsets - found.onsets > 0.015]  # mirroring the hum kinks it at both ends
    np.testing.assert_allclose([*found.onsets, *found.offsets], [2, 2.5], atol=0.02)


@pytest.mark.parametrize(("lag", "width"), [(2, 3), (1, 1), (10, 4), (20, 7)])
def test_superflux_equals_librosa(lag, width):
    audio = Audio(scene(7, 44_100), 44_100)
    detector = REGISTRY.detector(f"superflux:lag_frames={lag},max_bands={width}")
    decibels = librosa.power_to_db(detector.front_end.whole(audio).T, ref=np.max)
    envelope = librosa.onset.onset_strength(S=decibels, lag=lag, max_size=width, center=False)
    curve = detector.detect(audio)
    np.testing.assert_allclose(curve.values, envelope[: len(curve)], atol=1e-4)
    onsets = librosa.onset.onset_detect(
        onset_envelope=curve.values, sr=44_100, hop_length=220, units="time"
    )
    np.testing.assert_allclose(detector.decide(curve).onsets, onsets)


def test_the_maximum_filter_suppresses_vibrato():
    def voice(harmonic):
        return tone(3, 1, 4, lambda t: harmonic * 440 * (1 + 0.03 * np.sin(38 * t)), 0.1, 44_100)

    samples = sum(map(voice, range(1, 20)))
    smeared, plain = (scores(f"superflux:max_bands={n}", samples, 44_100) for n in (3, 1))
    assert between(smeared, 1.2, 2.9).mean() < between(plain, 1.2, 2.9).mean() / 5
    assert events("superflux", samples, 44_100).onsets[0] == pytest.approx(1, abs=0.015)


def test_pcen_equals_librosa():
    samples = scene(12)
    power = REGISTRY.detector("pcen").front_end.whole(Audio(samples, RATE))
    amplitude = np.sqrt(power.T / power.max()) * 2**31
    b = (np.sqrt(1 + 4 * 40**2) - 1) / (2 * 40**2)
    start = (1 - b) * amplitude[:, :41].mean(axis=1, keepdims=True)
    expected = librosa.pcen(amplitude, sr=RATE, hop_length=220, eps=2**31 / 1e5, zi=start).mean(
        axis=0
    )
    np.testing.assert_allclose(scores("pcen", samples).values, expected, rtol=1e-4)


def test_pcen_adapts_to_a_louder_background_and_has_no_onset_at_the_start():
    samples = noise(8)
    samples[3 * RATE :] *= 10
    curve = scores("pcen", samples)
    before = between(curve, 1, 2.9).mean()
    assert between(curve, 0, 0.1).mean() == pytest.approx(before, rel=0.1)
    assert between(curve, 3, 3.05).mean() > 3 * before
    assert between(curve, 6, 8).mean() == pytest.approx(before, rel=0.1)
