import numpy as np
import pytest
from scipy.special import expit, i0e, i1e

from detectors.sounds import RATE, REGISTRY, between, events, noise, scene, scores, tone
from sedboard import Audio
from sedboard_plugins.dsp.noise import MinimumStatistics, PresenceWeighted


def keep(seconds):
    return np.exp(-0.01 / seconds)


def power_of(samples):
    return REGISTRY.detector("sohn-vad").front_end.whole(Audio(samples, RATE)).astype(float)


def plain_minimum_statistics(power):
    p = mean = noise = lowest = power[0]
    square, c, minima, dipped = p**2, 1, [], False
    least = sub_least = np.full(len(p), np.inf)
    for t, frame in enumerate(power):
        a = keep(0.0449)
        c = a * c + (1 - a) * max(1 / (1 + (p.sum() / frame.sum() - 1) ** 2), a)
        floor = min(keep(0.0133), (p.sum() / noise.sum()) ** (-0.01 / 0.064))
        alpha = np.maximum(keep(0.392) * c / (1 + (p / noise - 1) ** 2), floor)
        p = alpha * p + (1 - alpha) * frame
        beta = np.minimum(alpha**2, keep(0.0717))
        mean, square = beta * mean + (1 - beta) * p, beta * square + (1 - beta) * p**2
        q = np.clip((square - mean**2) / (2 * noise**2), 1 / (14 * (t + 1)), 0.5)
        whole, part = (
            p * (1 + 2.12 * np.sqrt(q.mean())) * (1 + 2 * (d - 1) * (1 - m) / (1 / q - 2 * m))
            for d, m in ((152, 0.9062379), (19, 0.6987905))
        )
        lower = whole < least
        least, sub_least = np.where(lower, whole, least), np.where(lower, part, sub_least)
        if t % 19 > 1:
            dipped = dipped | lower
            noise = lowest = np.minimum(lowest, sub_least)
        elif t % 19 == 0:
            minima = [*minima[-7:], least]
            lowest = np.min(minima, axis=0)
            slope = (47, 31.4, 15.7, 4.1)[np.searchsorted([0.03, 0.05, 0.06], q.mean())]
            near = (lowest < sub_least) & (sub_least < lowest * 10 ** (slope * 0.19 / 10))
            rises = dipped & ~lower & near
            lowest = np.where(rises, sub_least, lowest)
            minima = [np.where(rises, sub_least, each) for each in minima]
            dipped, least = False, np.full(len(p), np.inf)
        yield noise


def plain_presence_weighted(power):
    noise, lasting, s = power[:6].mean(axis=0) / 2, 0.5, 10**1.5
    for frame in power:
        p = 1 / (1 + (1 + s) * np.exp(-frame / noise * s / (1 + s)))
        lasting = keep(0.152) * lasting + (1 - keep(0.152)) * p
        p = np.where(lasting > 0.99, np.minimum(p, 0.99), p)
        noise = keep(0.0717) * noise + (1 - keep(0.0717)) * ((1 - p) * frame + p * noise)
        yield noise


def plain_log_odds(power, noises):
    u, log_r = 1, 0
    for frame, noise_power in zip(power, noises, strict=True):
        g = np.clip(frame / noise_power, 1e-4, 1000)
        xi = keep(0.396) * u + (1 - keep(0.396)) * np.maximum(g - 1, 0)
        v = xi * g / (1 + xi)
        carried = np.logaddexp(np.log(0.2), np.log(0.9) + log_r)
        carried -= np.logaddexp(np.log(0.8), np.log(0.1) + log_r)
        log_r = np.log(0.1 / 0.2) + (v - np.log(1 + xi))[1:].mean() + carried
        exact = np.sqrt(np.pi * v) / (2 * g) * ((1 + v) * i0e(v / 2) + v * i1e(v / 2))
        u = g * np.where(v < 1, exact, (0.277 + v) / g) ** 2
        yield log_r


@pytest.mark.parametrize(
    ("tracker", "plain"),
    [("minimum", plain_minimum_statistics), ("presence", plain_presence_weighted)],
)
def test_it_equals_the_plain_transcription(tracker, plain):
    samples = scene(12)
    power = power_of(samples)
    expected = list(plain_log_odds(power, plain(power)))
    found = scores(f"sohn-vad:noise={tracker}", samples).values
    np.testing.assert_allclose(found, expected, rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize("tracker", [MinimumStatistics, PresenceWeighted])
def test_the_noise_estimate_is_near_the_truth_and_follows_a_step(tracker):
    samples = noise(10)
    samples[4 * RATE :] *= 3
    power = power_of(samples)
    estimate = tracker(power, 0.01).update(power)
    for settled in (slice(250, 390), slice(800, 1000)):
        assert abs(10 * np.log10(estimate[settled].mean() / power[settled].mean())) < 1.5


def test_a_voice_is_active_and_settled_noise_is_not():
    voice = sum(tone(7, 4, 4.6, 150 * harmonic, 0.02) for harmonic in range(1, 20))
    found = events("sohn-vad", noise(7) + voice)
    late = found[found.onsets > 2]
    np.testing.assert_allclose([*late.onsets, *late.offsets], [4, 4.6], atol=0.04)


def test_the_hang_over_outlasts_the_sound():
    curve = scores("sohn-vad", noise(6) + tone(6, 4, 4.3, 1000, 0.3))
    assert expit(between(curve, 4.31, 4.32)) > 0.7 > expit(between(curve, 4.6, 6)).max()
