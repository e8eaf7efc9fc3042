"""Scenes of two easily told sounds, and a plain way to score what is found in them."""

from functools import partial

import numpy as np

from sedboard import Audio, Events, Example, Training

RATE = 16_000
BANDS_HZ = {"hum": (400, 900), "whistle": (3000, 5000)}
LABELS = tuple(BANDS_HZ)


def sound(label, seconds, rng):
    """Noise in the label's band, with an RMS of 0.05."""
    spectrum = np.fft.rfft(rng.normal(size=round(seconds * RATE)))
    hz = np.linspace(0, RATE / 2, len(spectrum))
    low, high = BANDS_HZ[label]
    samples = np.fft.irfft(spectrum * (low < hz) * (hz < high))
    return 0.05 * samples / samples.std()


def scene(seed, seconds=4, noise=0.01):
    """Audio with one event in every two seconds, and those events."""
    rng = np.random.default_rng(seed)
    count = seconds // 2
    onsets = 2 * np.arange(count) + rng.uniform(0.2, 0.9, count)
    lengths, labels = rng.uniform(0.5, 0.9, count), rng.choice(LABELS, count)
    samples = rng.normal(0, noise, seconds * RATE)
    for onset, length, label in zip(onsets, lengths, labels, strict=True):
        event = sound(label, length, rng)
        samples[round(onset * RATE) :][: len(event)] += event
    low, high = np.transpose([BANDS_HZ[label] for label in labels])
    return Audio(samples, RATE), Events(onsets, onsets + lengths, labels, low_hz=low, high_hz=high)


def training(detector, scenes, dev=(), **options):
    def examples(pairs):
        return [
            Example(partial(audio.resampled, detector.sample_rate), events, audio.duration)
            for audio, events in pairs
        ]

    return Training(examples(scenes), examples(dev), LABELS, **options)


def fitted(detector, scenes, dev=()):
    return detector.fitted(detector.fit(training(detector, scenes, dev)), LABELS)


def events_in(detector, audio):
    return detector.decide(detector.detect(audio.resampled(detector.sample_rate)))


def f1(found, true, onset_s=0.2, offset_s=0.3):
    """True events lie too far apart to share a detection, so no matching is needed."""
    near = abs(found.onsets - true.onsets[:, None]) <= onset_s
    near &= abs(found.offsets - true.offsets[:, None]) <= offset_s
    near &= np.array(found.labels, str) == np.array(true.labels)[:, None]
    return 2 * near.any(axis=1).sum() / (len(found) + len(true))
