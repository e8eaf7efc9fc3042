"""Recordings of any length as overlapping windows, and results put back together."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sedboard import Audio, Events, Example, Floats, Samples, Scores
from sedboard_plugins.learning.progress import Stage

_SLACK_S = 0.2


@dataclass(frozen=True)
class Window:
    """Part of a recording. It answers for `own`, which stops halfway into each overlap.

    `start` and `own` count samples from the start of the recording.
    """

    samples: Samples
    start: int
    own: range


def windows(audio: Audio, size: int, overlap: int) -> Iterator[Window]:
    """Windows of `size` samples, the last one shorter. Only one is held in memory."""
    held, start, owned = np.empty(0, np.float32), 0, 0
    for block in audio.blocks():
        held = np.concatenate([held, block])
        while len(held) > size:
            own = range(owned, start + size - overlap // 2)
            yield Window(held[:size], start, own)
            held, start, owned = held[size - overlap :], start + size - overlap, own.stop
    if len(held):
        yield Window(held, start, range(owned, start + len(held)))


def labelled_windows(
    examples: Sequence[Example], size: int, overlap: int, stage: Stage
) -> Iterator[tuple[Samples, Events]]:
    """Each window of each example that holds any sound, with its events on its own clock."""
    for number, example in enumerate(examples):
        audio, events = example.load(), example.events
        for window in windows(audio, size, overlap):
            stage.report(number / len(examples), "reading audio")
            if not window.samples.any():
                continue
            start_s, span_s = np.array([window.start, len(window.samples)]) / audio.sample_rate
            onsets, offsets = events.onsets - start_s, events.offsets - start_s
            moved = events.replace(onsets=onsets.clip(0, span_s), offsets=offsets.clip(0, span_s))
            yield window.samples, moved[(onsets < span_s) & ((offsets > 0) | (onsets >= 0))]


def stitched_scores(
    audio: Audio,
    score: Callable[[Samples], Floats],
    labels: Sequence[str],
    *,
    hop: int,
    frames: int,
    margin: int,
) -> Scores:
    """Join the frames x classes of `score`, whose frame i is centred on sample i * hop.

    A window has `frames` frames, of which `margin` at each end serve only as context.
    """
    parts = [np.empty((0, len(labels)), np.float32)]
    for window in windows(audio, frames * hop, 2 * margin * hop):
        first, stop = (-((window.start - at) // hop) for at in (window.own.start, window.own.stop))
        parts.append(score(window.samples)[first:stop])
    values = np.concatenate(parts)
    times = np.maximum(np.arange(len(values) + 1) - 0.5, 0) * hop / audio.sample_rate
    return Scores(values, times, labels)


def stitched_events(
    audio: Audio, find: Callable[[Samples], Events], size: int, overlap: int
) -> Events:
    """Join the labelled, scored events that `find` gives for each window that holds any sound.

    An event belongs to the window that owns its onset. So that none is lost when two windows
    disagree about which side of their border it lies on, both reach a little past the border,
    and the second drops what the first has reported. An event that runs to the end of its window
    takes its offset from its continuation in the next.
    """
    rate = audio.sample_rate
    parts: list[Events] = []
    running, running_to_s = Events(labels=(), scores=()), 0.0
    for window in windows(audio, size, overlap):
        if not window.samples.any():
            continue
        start_s, end_s = window.start / rate, (window.start + len(window.samples)) / rate
        found = find(window.samples)
        found = found.replace(
            onsets=np.minimum(found.onsets + start_s, end_s),
            offsets=np.minimum(found.offsets + start_s, end_s),
        )
        early = found.onsets < window.own.start / rate - _SLACK_S
        known = early | _repeats(running, found)
        _extend(running, running_to_s, found[known])
        found = found[~known & (found.onsets < window.own.stop / rate + _SLACK_S)]
        running, running_to_s = _joined([running, found]), end_s
        over = running.offsets < window.own.stop / rate - 2 * _SLACK_S
        parts.append(running[over])
        running = running[~over]
    events = _joined([*parts, running])
    return events[np.argsort(events.onsets, kind="stable")]


def _extend(running: Events, cut_at_s: float, continuations: Events) -> None:
    assert running.labels is not None
    assert continuations.scores is not None
    for row in np.flatnonzero(running.offsets > cut_at_s - 2 * _SLACK_S):
        same = np.array(continuations.labels, str) == running.labels[row]
        fits = same & (continuations.offsets > running.offsets[row])
        if fits.any():
            running.offsets[row] = continuations.offsets[(continuations.scores * fits).argmax()]


def _repeats(running: Events, found: Events) -> NDArray[np.bool_]:
    """Which new events are reported already. A faint candidate does not stand for a sure one."""
    assert running.scores is not None
    assert found.scores is not None
    repeated = np.zeros(len(found), bool)
    for row in np.argsort(-running.scores) if len(found) else ():
        distance = np.where(repeated, np.inf, np.abs(found.onsets - running.onsets[row]))
        twin = distance.argmin()
        if distance[twin] < _SLACK_S and found.scores[twin] < 2 * running.scores[row]:
            repeated[twin] = True
    return repeated


def _joined(parts: Sequence[Events]) -> Events:
    columns = [part.columns() for part in parts if len(part)] or [parts[0].columns()]
    return Events(**{name: np.concatenate([c[name] for c in columns]) for name in columns[0]})
