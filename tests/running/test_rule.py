from itertools import groupby

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from sedboard import Events, Rule, Scores

curves = st.lists(st.integers(0, 6), max_size=40)
seeded = settings(derandomize=True, max_examples=150, deadline=None)


def frames(events):
    return list(zip(np.rint(events.onsets * 10), np.rint(events.offsets * 10), strict=True))


def scores(values, labels=None):
    return Scores(values, np.arange(len(values) + 1) / 10, labels)


def plain_runs(values, high, low, gap, least):
    found = []
    for active, run in groupby(range(len(values)), lambda frame: values[frame] > low):
        run = list(run)
        if active and max(values[frame] for frame in run) > high:
            joins = found and run[0] - found[-1][1] < gap
            found.append((found.pop()[0] if joins else run[0], run[-1] + 1))
    return [(start, stop) for start, stop in found if stop - start >= least]


@seeded
@given(curves, st.integers(0, 5), st.integers(0, 3), st.integers(0, 4), st.integers(0, 4))
def test_hysteresis_gap_and_duration_match_a_plain_loop(values, high, drop, gap, least):
    rule = Rule(high, "absolute", high - drop, gap_s=gap / 10, min_duration_s=least / 10)
    expected = plain_runs(values, high, high - drop, gap, least)
    assert frames(rule.apply(scores(values))) == expected
    both = rule.apply(scores(np.column_stack([values, values]), ["b", "a"]))
    assert frames(both[np.array(both.labels) == "b"] if expected else both) == expected


@seeded
@given(st.permutations(range(25)), st.integers(0, 6))
def test_peaks_match_a_plain_loop(values, window):
    padded = [-1, *values, -1]
    tops = [n for n in range(25) if padded[n] < values[n] > padded[n + 2]]
    expected = [
        (n, n + 1)
        for n in tops
        if values[n] > 10 and all(values[m] <= values[n] for m in tops if abs(m - n) <= window)
    ]
    rule = Rule(10, "absolute", peak_window_s=window / 10)
    assert frames(rule.apply(scores(values))) == expected


def test_the_default_is_above_the_mean():
    assert frames(Rule().apply(scores([-9, -9, -3, -9, -8, -1]))) == [(2, 3), (5, 6)]
    assert len(Rule().apply(scores([0.1] * 30))) == 0


def test_events_keep_their_boxes():
    events = Events([2, 1], [3, 2], ["a", "b"], [0.9, 0.2], low_hz=[100, 5], high_hz=[200, 6])
    kept = Rule(0.5, "absolute", shift_s=-0.5).apply(events)
    assert (kept.onsets.tolist(), kept.labels, kept.high_hz.tolist()) == ([1.5], ("a",), [200])
