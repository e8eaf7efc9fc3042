"""Training sets of every kind, interruptions and bad backbones."""

import numpy as np
import pytest

from sedboard import Audio, Events, InputError
from sedboard.testing import check_contract
from trained import toy

BRIEF = {
    "eventness": {"pictures": 8, "steps": 2, "window_s": 3},
    "onset-crnn": {"steps": 2, "window_s": 3},
    "dcase2017-mlp": {"epochs": 8},
    "dcase2016-nmf": {},
}
SCENES = [toy.scene(seed) for seed in range(3)]


@pytest.mark.parametrize("name", ["eventness", "onset-crnn", "dcase2017-mlp"])
def test_a_resumed_training_ends_with_the_same_weights(small, name):
    detector, saved, saved_later = small(name, **BRIEF[name] | {"steps": 4}), [], []
    whole = detector.fit(toy.training(detector, SCENES, save_checkpoint=saved.append))
    options = {"checkpoint": saved[1], "save_checkpoint": saved_later.append}
    resumed = detector.fit(toy.training(detector, SCENES, **options))
    assert len(saved_later) == len(saved) - 2 > 0
    np.testing.assert_equal(resumed, whole)


@pytest.mark.parametrize(
    ("name", "dev", "noise", "gain"),
    [
        ("onset-crnn", (), 0.01, 0.02),
        ("dcase2016-nmf", SCENES, 0.01, 1),
        ("dcase2016-nmf", (), 0.001, 0.02),
    ],
)
def test_it_learns_from_clips_that_are_one_event_from_end_to_end(small, name, dev, noise, gain):
    """With no scenes to learn a level from, a scene may be far quieter than the events were.

    NMF then has no background to set its threshold against, so it needs a cleaner scene.
    """
    rng = np.random.default_rng(0)
    clips = [
        (Audio(toy.sound(label, seconds, rng), toy.RATE), Events([0], [seconds], [label]))
        for label in toy.LABELS
        for seconds in (0.5, 0.7, 0.9)
    ]
    audio, true = toy.scene(100, seconds=12, noise=noise)
    found = toy.events_in(
        toy.fitted(small(name), clips, dev), Audio(audio.samples * gain, toy.RATE)
    )
    assert toy.f1(found, true) > 0.8


@pytest.mark.parametrize("name", BRIEF)
def test_onsets_alone_silent_clips_and_tiny_clips_are_accepted(small, name):
    audio, events = SCENES[0]
    clips = [
        (audio, Events(events.onsets, events.onsets, events.labels)),
        (audio, Events([4], [4], ["hum"])),
        (Audio(np.zeros(toy.RATE), toy.RATE), Events([0.5], [0.6], ["hum"])),
        (Audio(audio.samples[:160], toy.RATE), Events([0], [0.01], ["whistle"])),
    ]
    detector, shares = small(name, **BRIEF[name]), []
    report = {"progress": lambda share, note: shares.append(share)}
    weights = detector.fit(toy.training(detector, clips, clips[2:3], **report))
    assert all(np.isfinite(array).all() for array in weights.values())
    assert shares == sorted(shares)
    assert 0 <= shares[0] < shares[-1] <= 1


@pytest.mark.parametrize("name", BRIEF)
def test_a_set_without_events_is_refused(small, name):
    with pytest.raises(InputError, match="no labelled event"):
        toy.fitted(small(name), [(SCENES[0][0], Events(labels=()))])


def test_eventness_keeps_the_contract(small):
    check_contract(small("eventness", **BRIEF["eventness"]))


@pytest.mark.parametrize("content", [None, b"not weights", b"\2\0\0\0\0\0\0\0{}"])
def test_a_bad_backbone_file_is_named(small, tmp_path, content):
    path = tmp_path / "mine.safetensors"
    if content:
        path.write_bytes(content)
    with pytest.raises(InputError, match=r"mine\.safetensors: .*VGG-16"):
        toy.fitted(small("eventness", backbone=str(path)), SCENES)


def test_a_trained_eventness_needs_no_backbone_file(small):
    detector = small("eventness", **BRIEF["eventness"])
    weights = detector.fit(toy.training(detector, SCENES))
    audio = SCENES[0][0].resampled(detector.sample_rate)
    here, elsewhere = (
        each.fitted(weights, toy.LABELS).detect(audio)
        for each in (detector, small("eventness", backbone="gone.safetensors", window_s=3))
    )
    assert len(here) > 0
    np.testing.assert_equal(elsewhere.columns(), here.columns())
