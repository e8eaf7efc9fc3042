"""Kayser's and Kalinli's models, against whole-image transcriptions and their own predictions."""

import numpy as np
import pytest
from scipy import ndimage, signal

from detectors.sounds import RATE, REGISTRY, between, noise, scene, scores, tone
from sedboard import Audio
from sedboard_plugins.dsp.pitch import pitches


def log_spectrum(name, samples, rate):
    front_end = REGISTRY.detector(name).front_end
    floor = 1e-8 * 0.4 * front_end.window_size(rate) * np.mean(samples.astype(float) ** 2)
    return np.log1p(front_end.whole(Audio(samples, rate)) / floor)


def kayser_field(width, inhibition):
    t, f = np.arange(1, 81)[:, None], 0.3 + np.arange(45) / 32
    lobes = np.exp(-((t - 24) ** 2) / 50) - inhibition * np.exp(-((t - 50) ** 2) / (2 * 6.5**2))
    field = lobes * np.cos(2 * np.pi * f) * np.exp(-((f - 1) ** 2) / (2 * width**2))
    return field / abs(field.sum())


def kayser_response(image, field, step):
    padded = np.pad(image, ((56 * step, 24 * step), (0, 0)), mode="symmetric")
    small = np.pad(padded[step // 2 :: step, step // 2 :: step], ((0, 0), (22, 22)), "symmetric")
    full = abs(signal.fftconvolve(small, field, "valid")).repeat(step, 0).repeat(step, 1)
    return full[: len(image)][1::2, 1::2]


def kayser_normalised(saliency):
    def taper(length):
        return np.insert(np.hanning(24)[1:-1], 11, np.ones(length - 22))

    saliency = saliency * np.outer(*map(taper, saliency.shape))
    p = np.pad(saliency, 1)
    peaks = (saliency > p[:-2, 1:-1]) & (saliency >= p[2:, 1:-1] - 1e-9)
    peaks &= (saliency > p[1:-1, :-2] + 1e-9) & (saliency >= p[1:-1, 2:] - 1e-9)
    for start in range(0, len(saliency), 150):
        seen = slice(max(start - 150, 0), start + 200)
        highest = saliency[seen].max()
        others = np.sort(saliency[seen][peaks[seen]])[:-1] / highest
        yield saliency[start : start + 150] / highest * (1 - others.mean()) ** 2


@pytest.mark.parametrize("seconds", [2.4, 2.03])
def test_kayser_equals_the_plain_transcription(seconds):
    samples = scene(seconds, 16_000)
    image, total = log_spectrum("kayser", samples, 16_000)[:, :512], 0
    for field in (kayser_field(0.14, 0), kayser_field(0.32, 0), kayser_field(0.14, 0.5)):
        levels = [kayser_response(image, field, step) for step in (1, 2, 4, 8)]
        for fine, coarse in ((0, 1), (0, 2), (1, 2), (1, 3), (2, 3)):
            contrast = np.maximum(levels[fine] - levels[coarse], 0)
            total += np.concatenate(list(kayser_normalised(contrast))) / 5
    expected = total.reshape(-1, 5 * 256).mean(axis=1)
    np.testing.assert_allclose(scores("kayser", samples, 16_000).values, expected, rtol=5e-3)


def test_kayser_finds_a_gap_in_noise_salient():
    samples = noise(3, 16_000)
    samples[24_000:24_800] *= 0.01
    curve = scores("kayser", samples, 16_000)
    assert curve.times[curve.values.argmax()] == pytest.approx(1.53, abs=0.06)


def test_kayser_finds_the_second_of_two_close_sounds_less_salient():
    def salience_of_last(*starts):
        samples = noise(3, 16_000, 1e-3)
        for start in starts:
            samples[start : start + 480] *= 100
        return between(scores("kayser", samples, 16_000), 1.56, 1.65).sum()

    assert salience_of_last(24_000, 25_280) < 0.9 * salience_of_last(25_280)


SMOOTH = np.array([1, 4, 6, 4, 1]) / 16


def bell(reach):
    values = np.exp(-2 * (np.arange(-reach, reach + 1) / reach) ** 2)
    return values / values.sum()


def gabor(period, reach):
    wave = np.exp(2j * np.pi * np.arange(-reach, reach + 1) / period)
    return bell(reach) * (wave - bell(reach) @ wave.real)


def halved(image):
    return ndimage.correlate(image, np.outer(SMOOTH, SMOOTH))[::2, ::2]


def enlarged(image, factor, shape):
    return ndimage.map_coordinates(image, np.indices(shape) / factor, order=1, mode="nearest")


def kalinli_normalised(m, scale):
    def blurred(kernel):
        inside = ndimage.correlate(np.ones_like(m), kernel, mode="constant")
        return ndimage.correlate(m, kernel, mode="constant") / inside

    step = 0.01 * 2 ** (scale - 1)
    m = (m - m.min()) / np.ptp(m)
    for _ in range(3):
        excited = blurred(bell(round(0.1 / step))[:, None])
        inhibited = blurred(np.outer(bell(round(0.3 / step)), bell(2)))
        constant = 0.02 * ndimage.maximum_filter1d(m.max(axis=1), 2 * round(1.5 / step) + 1)
        m = np.maximum(m + 0.5**2 * excited - 1.5**2 * inhibited - constant[:, None], 0)
    return m


def kalinli_feature(image, field):
    maps, total = {}, 0
    for scale in range(2, 9):
        image = halved(image)
        reach = [(n // 2, n // 2) for n in field.shape]
        maps[scale] = signal.correlate2d(np.pad(image, reach, "symmetric"), field, "valid")
    for c in (2, 3, 4):
        for s in (c + 3, c + 4):
            contrast = abs(maps[c] - enlarged(maps[s], 2 ** (s - c), maps[c].shape))
            m = kalinli_normalised(contrast, c)
            total += halved(m) if c == 2 else enlarged(m, 2 ** (c - 3), maps[3].shape)
    return kalinli_normalised(total, 3)


def test_kalinli_equals_the_plain_transcription():
    samples = scene(5) + tone(5, 2, 2.6, lambda t: 1000 * t, 0.1)
    image, wave = log_spectrum("kalinli", samples, RATE), gabor(6, 4)
    fields = [(SMOOTH, SMOOTH), (SMOOTH, wave), (gabor(5, 3), SMOOTH), (wave, wave.conj())]
    *plain, rising, falling = (
        kalinli_feature(image, np.outer(*field).real) for field in [*fields, (wave, wave)]
    )
    coarse = (sum(plain) + kalinli_normalised(rising + falling, 3)).sum(axis=1)
    expected = np.interp(np.arange(500) / 4, np.arange(125), coarse)
    found = scores("kalinli:pitch=false", samples).values
    np.testing.assert_allclose(found, (expected - expected.min()) / np.ptp(expected), atol=2e-3)


def test_kalinli_prefers_a_lone_tone_to_one_of_a_train():
    train = sum(tone(9, start, start + 0.08, 2000, 0.1) for start in np.arange(0.5, 4.5, 0.16))
    curve = scores("kalinli", noise(9, level=1e-3) + train + tone(9, 7, 7.08, 2000, 0.1))
    assert between(curve, 6.9, 7.2).max() > 2 * between(curve, 1.5, 3.5).max()


@pytest.mark.parametrize("hz", [110, 200, 440])
def test_pitch_is_heard_without_its_fundamental(hz):
    voice = sum(tone(2, 1, 2, hz * harmonic, 0.05) for harmonic in range(2, 9))
    ((found, strength),) = pitches(Audio(noise(2, level=0.005) + voice, RATE), 0.01)
    np.testing.assert_allclose(found[110:190], hz, rtol=0.02)
    assert strength[110:190].min() > strength[5:90].max()


def test_the_pitch_feature_marks_a_voiced_sound():
    voice = sum(tone(6, 3, 3.2, 200 * harmonic, 0.01) for harmonic in range(1, 9))
    heard, deaf = (scores(f"kalinli:pitch={pitch}", noise(6) + voice) for pitch in (True, False))
    contrast = [between(curve, 3, 3.2).mean() / curve.values.mean() for curve in (heard, deaf)]
    assert contrast[0] > contrast[1]
