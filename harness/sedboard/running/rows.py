"""Scores a row's predictions against the clips' references."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from sedboard.clips import Clip
from sedboard.decision import Rule
from sedboard.events import Events
from sedboard.results import LENGTH_EDGES_S, Row
from sedboard.scoring import CountingProtocol, Counts
from sedboard.table import EventTable, label_set

SAME_ONSET_S = 0.01
"""With labels ignored, onsets closer than this are one onset reported twice."""


@dataclass(frozen=True)
class Judge:
    """The references of some clips, ready to be compared with any number of estimates."""

    protocol: CountingProtocol
    reference: EventTable
    ignored: EventTable | None

    @classmethod
    def of(cls, protocol: CountingProtocol, clips: Sequence[Clip], labels: Sequence[str]) -> Self:
        """`labels` are those that the estimates use."""
        references = [clip.events for clip in clips]
        ignored = [clip.ignored or Events() for clip in clips]
        names = sorted({*labels, *label_set(references + ignored)})
        unknown = EventTable.of(ignored, names)
        return cls(protocol, EventTable.of(references, names), unknown if len(unknown) else None)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.reference.labels

    def count(self, estimate: EventTable, *, substitutions: bool = True) -> Counts:
        estimate = admissible(self.protocol, estimate)
        return self.protocol.count(
            self.reference, estimate, ignored=self.ignored, substitutions=substitutions
        )


def admissible(protocol: CountingProtocol, estimate: EventTable) -> EventTable:
    """The events that count: with labels ignored, each onset once."""
    if protocol.uses_labels or len(estimate) < 2:
        return estimate
    place = (estimate.clip.astype(np.int64) << 40) + np.rint(estimate.onset * 1e6).astype(np.int64)
    least = round(SAME_ONSET_S * 1e6)
    if (place[1:] - place[:-1] >= least).all():
        return estimate
    order = np.argsort(place, kind="stable")
    return estimate[order[np.concatenate([[True], np.diff(place[order]) >= least])]]


def as_stored(protocol: CountingProtocol, clips: Sequence[Events]) -> list[Events]:
    """Each clip's events as a row counts them: in whole microseconds, and admissible."""
    rounded = [
        Events(e.onsets.round(6), e.offsets.round(6), e.labels if protocol.uses_labels else None)
        for e in clips
    ]
    return admissible(protocol, EventTable.of(rounded)).by_clip()


def score_row(
    protocol: CountingProtocol, clips: Sequence[Clip], predictions: Sequence[Events]
) -> Row:
    """The counts for these predictions, one `Events` per clip."""
    judge = Judge.of(protocol, clips, label_set(predictions))
    reference = judge.reference
    estimate = admissible(protocol, EventTable.of(predictions, judge.labels))
    by_length = []
    lengths = (reference.offset - reference.onset).round(6)
    if lengths.any() and (hits := protocol.hits(reference, estimate)) is not None:
        bins = np.digitize(lengths, LENGTH_EDGES_S)
        by_length = [
            (int(hits[0][bins == number].sum()), int((bins == number).sum()))
            for number in range(len(LENGTH_EDGES_S) + 1)
        ]
    return Row(counts=judge.count(estimate).to_records(), by_length=by_length)


def activity_mask(events: Events, per_class: bool = False) -> Events:
    """The stretches in which the reference is active: overlapping events share one onset."""
    plain = Events(events.onsets, events.offsets, events.labels if per_class else None)
    return Rule(gap_s=1e-6).apply(plain)
