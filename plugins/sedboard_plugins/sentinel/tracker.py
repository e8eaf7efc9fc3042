"""The whole method as a state machine: band powers in, events out."""

from collections import deque
from math import tanh
from typing import NamedTuple

import numpy as np

from sedboard import Events, Floats, Samples
from sedboard_plugins.sentinel.bounds import Sounding, risen, traced
from sedboard_plugins.sentinel.cues import Cues, jumps, measure
from sedboard_plugins.sentinel.floor import Floor, Maps
from sedboard_plugins.sentinel.grains import Grain
from sedboard_plugins.sentinel.sliding import Sliding
from sedboard_plugins.sentinel.smoothing import Smoother

LONGEST_S = 60
_LEAST_SCORE = -4
_LEAST_ATTACK = 0.3  # of the level; less is a ripple of the background before the true onset
_EXTENT_SHARE = 0.1


class _Candidate(NamedTuple):
    step: int
    onset: int
    score: float


class Tracker:
    """Finds the events above a confidence. They do not depend on how the input is cut."""

    def __init__(
        self, grain: Grain, edges_hz: Floats, frame_s: float, causal: bool, threshold: float
    ) -> None:
        """Only the top bands of the input are used: band i runs from edge i to edge i + 2."""
        self._grain, self._edges_hz, self._threshold = grain, edges_hz, threshold
        self.step_s = frame_s * grain.frames
        self._smoother, self._floor = Smoother(grain), Floor(grain, causal)
        ahead = max(grain.spans.ahead, grain.spans.dip_ahead, grain.forward + 1)
        rivalry = grain.apart + grain.back + 1
        self._sliding = Sliding(max(grain.spans.reach(), 2 * rivalry + grain.forward), ahead)
        self.delay = self._smoother.delay + self._floor.delay + ahead + rivalry
        """The most steps that pass between an onset and its report."""
        self._leader: _Candidate | None = None
        self._latest_onset = 0
        self._recent: deque[tuple[int, float]] = deque(maxlen=grain.refractory // grain.apart + 1)
        self._sounding: list[Sounding] = []

    def push(self, power: Samples, last: bool = False) -> tuple[list[Sounding], list[Sounding]]:
        """The events that are now known to have begun, and those known to have ended."""
        used = power[:, 2 - len(self._edges_hz) :]
        maps = self._floor.push(*self._smoother.push(used, last), last=last)
        columns, start, stop, origin = self._sliding.push(*maps, last=last)
        maps = Maps(*columns)
        winners = self._winners(self._candidates(maps, start, stop, origin), origin + stop, last)
        begun = [
            self._begin(winner, confidence, maps, origin)
            for winner in winners
            if (confidence := self._confidence(winner)) > self._threshold
        ]
        ended: list[Sounding] = []
        sounding, self._sounding = self._sounding + begun, []
        for event in sounding:
            over = event.follow(maps.sharp, origin, self._grain, round(LONGEST_S / self.step_s))
            (ended if over or last else self._sounding).append(event)
        return begun, ended

    def events(self, found: list[Sounding]) -> Events:
        """The same in seconds and Hz."""
        if not found:
            return Events(scores=(), low_hz=(), high_hz=())
        gains, pooled = np.array([event.gains for event in found]), self._grain.bands
        strong = gains >= _EXTENT_SHARE * gains.max(axis=1, keepdims=True)
        return Events(
            [event.onset * self.step_s for event in found],
            [event.offset * self.step_s for event in found],
            scores=[event.confidence for event in found],
            low_hz=self._edges_hz[strong.argmax(axis=1) * pooled],
            high_hz=self._edges_hz[(strong.shape[1] - strong[:, ::-1].argmax(axis=1)) * pooled + 1],
        )

    def _candidates(self, maps: Maps, start: int, stop: int, origin: int) -> list[_Candidate]:
        grain = self._grain
        jump = jumps(maps.excess, grain.spans.lag, grain.spans.edge)
        padded = np.concatenate([[0], jump, [0]])
        peaks = (jump > np.maximum(padded[:-2], grain.least_jump)) & (jump >= padded[2:])
        peaks[-grain.forward :] = False  # At the very end, too little follows to judge by.
        steps = start + np.flatnonzero(peaks[start:stop])
        cues = measure(
            maps.excess, maps.texture, maps.total, jump, steps, grain.spans,
            grain.weights.novelty != 0,
        )  # fmt: skip
        scores = cues @ np.array(grain.weights) + grain.bias
        named = Cues(*cues.T)
        kept = (scores > _LEAST_SCORE) & (np.exp(named.attack - named.level) > _LEAST_ATTACK)
        steps, scores = steps[kept], scores[kept]
        onsets = traced(maps, steps, grain.back, grain.forward, grain.rise_share)
        columns = (origin + steps).tolist(), (origin + onsets).tolist(), scores.tolist()
        return list(map(_Candidate, *columns))

    def _winners(self, candidates: list[_Candidate], seen: int, last: bool) -> list[_Candidate]:
        """Of candidates too close to be two events, the best. `seen` steps have been searched."""
        apart, leader, winners = self._grain.apart, self._leader, []
        for step, onset, score in candidates:
            self._latest_onset = onset = max(onset, self._latest_onset)
            if leader and onset > leader.onset + apart:
                winners.append(leader)
                leader = None
            if not leader or score > leader.score:
                leader = _Candidate(step, onset, score)
        if leader and (last or seen - self._grain.back > leader.onset + apart):
            winners.append(leader)
            leader = None
        self._leader = leader
        return winners

    def _confidence(self, winner: _Candidate) -> float:
        """A sound that is still unfolding explains what follows its onset, less and less."""
        grain = self._grain
        shadow = max(
            (
                sure * (1 - (winner.onset - onset) / grain.refractory)
                for onset, sure in self._recent
            ),
            default=0,
        )
        confidence = 0.5 + 0.5 * tanh((winner.score - grain.inhibition * max(shadow, 0)) / 2)
        self._recent.append((winner.onset, confidence))
        return confidence

    def _begin(self, winner: _Candidate, confidence: float, maps: Maps, origin: int) -> Sounding:
        grain, at, onset = self._grain, winner.step - origin, winner.onset
        gains = risen(maps.excess, at, grain.back, grain.forward)
        before = maps.sharp[max(onset - origin - grain.back, 0) : onset - origin]
        base = np.maximum(maps.base[at], before.min(axis=0) if len(before) else -np.inf)
        weights = gains + grain.spill * gains.max()
        return Sounding(onset, confidence, gains, weights, base, offset=onset + 1, followed=onset)
