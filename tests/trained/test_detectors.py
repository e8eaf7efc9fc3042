"""What the trained detectors find in sounds that they have not heard."""

import numpy as np
import pytest

from sedboard import Audio, Rule
from trained import toy

NETWORKS = ["eventness", "onset-crnn"]
ALL = [*NETWORKS, "dcase2017-mlp", "dcase2016-nmf"]
HELD_OUT, TRUE = toy.scene(100, seconds=30)


@pytest.mark.parametrize("name", ALL)
def test_it_learns_to_place_and_name_events(taught, name):
    """For the networks the scene spans seven windows, so a double or a loss at a seam counts."""
    assert toy.f1(toy.events_in(taught(name), HELD_OUT), TRUE) > 0.9


@pytest.mark.parametrize("name", ALL)
def test_silence_and_tiny_clips_hold_no_events(taught, name):
    for samples in (np.zeros(3 * toy.RATE), np.zeros(160), []):
        assert not len(toy.events_in(taught(name), Audio(samples, toy.RATE)))
    blip = toy.events_in(taught(name), Audio(HELD_OUT.samples[:160], toy.RATE))
    assert (blip.offsets <= 0.02).all()


@pytest.mark.parametrize("name", NETWORKS)
def test_gain_changes_nothing(taught, name):
    audio, _ = toy.scene(101)
    loud, quiet = (
        toy.events_in(taught(name), Audio(audio.samples * gain, toy.RATE)) for gain in (1, 1e-3)
    )
    assert len(loud) > 0
    assert toy.f1(quiet, loud, onset_s=0.01, offset_s=0.07) == 1


def test_eventness_boxes_enclose_the_band_of_the_sound(taught):
    found = toy.events_in(taught("eventness"), HELD_OUT)
    for label, (low, high) in toy.BANDS_HZ.items():
        rows = np.array(found.labels) == label
        assert np.median(found.low_hz[rows]) == pytest.approx(low, rel=0.35)
        assert np.median(found.high_hz[rows]) == pytest.approx(high, rel=0.35)


def test_the_threshold_of_onset_crnn_moves_no_boundary(taught):
    output = taught("onset-crnn").detect(HELD_OUT.resampled(32_000))
    many, few = (Rule(level, "absolute").apply(output) for level in (0, np.median(output.scores)))
    spans = [set(zip(events.onsets, events.offsets, strict=True)) for events in (many, few)]
    assert set() < spans[1] < spans[0]
