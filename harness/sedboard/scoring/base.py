"""The two kinds of protocol: those that count, and those that sweep a threshold."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sedboard.errors import InputError
from sedboard.events import Events, Ints, Scores
from sedboard.scoring.counts import Counts
from sedboard.scoring.timeline import Mask
from sedboard.table import UNLABELLED, EventTable

MAX_CELLS = 100_000_000


@dataclass(frozen=True)
class Protocol(ABC):
    """A rule for scoring. `name` carries any changed options, in a form `get_protocol` reads."""

    name: str
    uses_labels: bool = True

    merges: ClassVar[bool] = False
    """Whether events of one class that overlap or touch are scored as one."""

    @property
    def uses_offsets(self) -> bool:
        return True

    @property
    @abstractmethod
    def rule(self) -> str:
        """The rule in words."""


class CountingProtocol(Protocol):
    """Counts hits, references and detections. The tables share `n_clips` and `labels`."""

    @abstractmethod
    def count(
        self,
        reference: EventTable,
        estimate: EventTable,
        *,
        ignored: EventTable | None = None,
        substitutions: bool = True,
    ) -> Counts:
        """Counts per clip and class. A false alarm in an `ignored` region is not counted.

        A region with no label holds for every class. Substitutions bear only on the error rate;
        leaving them out saves a second matching.
        """

    def hits(self, reference: EventTable, estimate: EventTable) -> tuple[Mask, Mask] | None:
        """Which rows of each table are right; None where events are not what is counted."""
        return None

    def summary(self, counts: Counts) -> dict[str, Any]:
        """Pooled counts and rates, as this protocol defines them."""
        return counts.summary(self.uses_labels)


class CurveProtocol(Protocol):
    """An area under a curve over all thresholds."""

    metric: ClassVar[str]

    @abstractmethod
    def from_scores(
        self, references: Sequence[Events], scores: Sequence[Scores], durations: Sequence[float]
    ) -> float | None:
        """The area, from one entry per clip; None where it is undefined."""


def cells(table: EventTable) -> Ints:
    """Each row's place in a flattened clips x labels array."""
    return table.clip * len(table.labels) + table.label


def tally(table: EventTable, cell: Ints, weights: Ints | None = None) -> Ints:
    """How often each cell of the table's clips x labels occurs."""
    shape = table.n_clips, len(table.labels)
    if shape[0] * shape[1] > MAX_CELLS:
        raise InputError(
            f"{shape[0]:,} clips x {shape[1]:,} labels is past the limit of {MAX_CELLS:,}:"
            " is the label column the right one?"
        )
    found = np.bincount(cell, weights, shape[0] * shape[1])
    return found.astype(np.int64, copy=False).reshape(shape)


def regions_by_class(ignored: EventTable | None, like: EventTable) -> EventTable:
    """The ignored regions, with each unlabelled one repeated under every label."""
    if ignored is None or not len(ignored):
        return like[np.empty(0, dtype=np.int64)]
    general = np.array([label == UNLABELLED for label in ignored.labels])[ignored.label]
    rows, label = np.nonzero(
        general[:, None] | (ignored.label[:, None] == np.arange(len(like.labels)))
    )
    spread = ignored[rows]
    return EventTable(spread.clip, spread.onset, spread.offset, label, like.n_clips, like.labels)
