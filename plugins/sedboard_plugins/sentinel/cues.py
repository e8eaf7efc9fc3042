"""Candidate onsets, and the cues by which each is judged. All spans are in steps."""

from typing import NamedTuple

import numpy as np

from sedboard import Floats, Ints, Samples, compiled


class Cues(NamedTuple):
    """A weight for each cue. Cues are logarithms of sizes, but for `pause` and `prominence`."""

    jump: float = 0
    level: float = 0
    breadth: float = 0
    rise: float = 0
    before: float = 0
    novelty: float = 0
    texture_lost: float = 0
    texture_burst: float = 0
    pause: float = 0
    dip: float = 0
    prominence: float = 0


class Spans(NamedTuple):
    lag: int
    ahead: int
    behind: int
    skip: int
    memory: int
    pause_from: int
    pause_to: int
    dip_ahead: int
    dip_behind: int
    context: int
    soft: float
    pause_level: float
    pause_share: float
    edge: float

    def reach(self) -> int:
        """How far back any cue looks."""
        remembered = self.skip + max(self.memory, self.ahead, self.behind)
        return max(remembered, self.pause_from + self.pause_to, self.context)


N_CUES = len(Cues._fields)


@compiled(fastmath=True)
def band_rms(rows: Samples, first: int, stop: int) -> Samples:
    """Per band, with zeros beyond the ends."""
    total = np.zeros(rows.shape[1], np.float32)
    for row in range(max(first, 0), min(stop, len(rows))):
        for band in range(len(total)):
            total[band] += rows[row, band] ** 2
    return np.sqrt(total / np.float32(stop - first))


@compiled(fastmath=True)
def _size(values: Samples) -> float:
    """The RMS of the positive part."""
    total = np.float32(0)
    for index in range(len(values)):
        total += max(values[index], np.float32(0)) ** 2
    return float(np.sqrt(total / len(values)))


@compiled(fastmath=True)
def jumps(excess: Samples, lag: int, edge: float) -> Floats:
    """How much the bands gain over `lag` steps."""
    out = np.zeros(len(excess))
    for step in range(len(excess)):
        after = min(step + (lag - 1) // 2, len(excess) - 1)
        before, known = max(after - lag, 0), np.float32(1 if after >= lag else edge)
        total = np.float32(0)
        for band in range(excess.shape[1]):
            total += max(excess[after, band] - known * excess[before, band], np.float32(0)) ** 2
        out[step] = np.sqrt(total / excess.shape[1])
    return out


@compiled(fastmath=True)
def _strangeness(rows: Samples, known: Samples, silence: bool) -> tuple[float, float]:
    """The mean and the largest distance from a row to the nearest known row, or to silence."""
    total = largest = 0.0
    if not len(rows) or not (silence or len(known)):
        return total, largest
    nearest = np.empty(len(known) + 1, np.float32)
    by_band = np.zeros((rows.shape[1], len(nearest)), np.float32)
    by_band[:, : len(known)] = known.T
    if not silence:
        by_band[:, -1] = known[0]
    for row in range(len(rows)):
        nearest[:] = 0
        for band in range(len(by_band)):
            value = rows[row, band]
            for other in range(len(nearest)):
                nearest[other] += (value - by_band[band, other]) ** 2
        least = nearest[0]
        for other in range(len(nearest)):
            least = min(least, nearest[other])
        distance = np.sqrt(least / rows.shape[1])
        total, largest = total + distance, max(largest, distance)
    return total / len(rows), largest


@compiled(fastmath=True)
def _pause(excess: Samples, at: int, level: float, spans: Spans) -> float:
    """From 0, if something was sounding a moment ago, to 1, if nothing has been for long."""
    audible = spans.pause_level + spans.pause_share * level
    heard = 0.0
    for age in range(min(spans.pause_to, at - spans.pause_from + 1)):
        ratio = (_size(excess[at - spans.pause_from - age]) / audible) ** 2
        heard = max(heard, ratio / (1 + ratio) * (1 - age / spans.pause_to))
    return 1 - heard


@compiled(fastmath=True)
def measure(
    excess: Samples, texture: Samples, total: Samples, jump: Floats, steps: Ints, spans: Spans,
    compare: bool,
) -> Floats:  # fmt: skip
    """Candidates x cues, in the order of `Cues`. Without `compare`, novelty and burst are 0."""
    out = np.empty((len(steps), N_CUES))
    for index, at in enumerate(steps):
        past, end = max(at - spans.skip, 0), at + spans.ahead
        after, before = band_rms(excess, at, end), band_rms(excess, past - spans.behind, past)
        if past < spans.behind:
            before = np.maximum(before, excess[0] * np.float32(spans.edge))
        novelty = lost = texture_burst = 0.0
        if compare:
            known = excess[max(past - spans.memory, 0) : past]
            novelty, _ = _strangeness(excess[at:end], known, True)
        if texture.shape[1]:
            lost, _ = _strangeness(
                texture[max(past - spans.ahead, 0) : past], texture[at:end], False
            )
            known = texture[max(past - spans.memory, 0) : past]
            _, texture_burst = _strangeness(texture[at:end], known, False)
        peak = total[at : at + spans.dip_ahead].max()
        dip = peak - total[max(at - spans.dip_behind, 0) : at + 1].min()
        sizes = (
            jump[at], _size(after), np.float64(after.mean()), _size(after - before), _size(before),
            novelty, 3 * lost, 3 * texture_burst,
        )  # fmt: skip
        for cue, size in enumerate(sizes):
            out[index, cue] = np.log(size + spans.soft)
        out[index, -3] = _pause(excess, at, _size(after), spans)
        out[index, -2] = np.log(min(dip, 60) + 2)
        out[index, -1] = (
            peak - total[max(at - spans.context, 0) : at + spans.dip_ahead].max()
        ) / 20
    return out
