import numpy as np
import pytest
from scipy import stats

import sedboard
from reporting import made_up
from sedboard.reporting import statistics


def simulated(rng, groups, skills, events=30):
    """groups x rows x (tp, n_ref, n_est). Groups differ in size and in difficulty."""
    n_ref = 1 + rng.poisson(events * rng.gamma(4, 0.25, (groups, 1)))
    ease = rng.normal(0, 0.6, (groups, 1)) + rng.normal(0, 0.3, (groups, len(skills)))
    recall = 1 / (1 + np.exp(-ease - skills))
    tp = rng.binomial(n_ref, recall)
    n_est = tp + rng.poisson(events * (1 - recall))
    return np.stack([tp, np.broadcast_to(n_ref, tp.shape), n_est], axis=2).astype(float)


def pooled_f1(counts):
    tp, n_ref, n_est = counts.sum(axis=0).T
    return 2 * tp / (n_ref + n_est)


@pytest.mark.parametrize(("groups", "events"), [(6, 30), (13, 30), (40, 2)])
def test_intervals_cover_the_truth_95_times_in_100(groups, events):
    rng, skills = np.random.default_rng(groups), np.array([2.0, 0.0, -2.0])
    truth = pooled_f1(simulated(rng, 300_000, skills, events))
    scores, gaps = [], []
    for _ in range(500):
        sample = [statistics.Sample.bootstrap(simulated(rng, groups, skills, events))]
        found, gap = statistics.intervals(sample), statistics.compare(sample).difference
        scores.append((found.low <= truth) & (truth <= found.high))
        gaps.append(gap.low[0, 1] <= truth[0] - truth[1] <= gap.high[0, 1])
    coverage = np.array([*np.mean(scores, axis=0), np.mean(gaps)])
    print(f"\n{groups} groups: coverage of three scores and a difference: {coverage}")
    assert coverage == pytest.approx(0.95, abs=0.035)


@pytest.mark.parametrize("groups", [6, 20])
def test_equally_good_detectors_are_seldom_told_apart(groups):
    rng = np.random.default_rng(1)
    tables = [simulated(rng, groups, np.ones(12)) for _ in range(300)]
    split = [statistics.compare([statistics.Sample.bootstrap(t)]).beats.any() for t in tables]
    print(f"\n{groups} groups: share of tables with a false difference: {np.mean(split):.3f}")
    assert np.mean(split) < 0.07


def test_p_values_agree_with_scipy_where_f1_is_a_mean():
    hits = np.random.default_rng(2).binomial(50, [0.5, 0.52, 0.55, 0.58], (30, 4))
    counts = np.stack([hits, np.full_like(hits, 50), np.full_like(hits, 50)], axis=2)
    first, second = np.triu_indices(4, 1)
    expected = stats.false_discovery_control(stats.ttest_rel(hits[:, first], hits[:, second])[1])
    found = statistics.compare([statistics.Sample.bootstrap(counts.astype(float))]).p
    assert np.log(found[first, second]) == pytest.approx(np.log(expected), rel=0.08)


def test_detectors_that_differ_on_one_of_twenty_files_are_not_distinguishable(
    cli, tmp_path, blank_plots
):
    record, clips = made_up.data(20), made_up.skilled(0.8)
    made_up.save(tmp_path / "a", record, "first", clips)
    made_up.save(tmp_path / "a", record, "second", [(0, 10, 10), *clips[1:]])
    made_up.save(tmp_path / "a", record, "poor", made_up.skilled(0.3))

    printed = cli("leaderboard", "a").stdout
    table = sedboard.leaderboard("a").set_index("detector")

    second = table.loc["second"]
    assert list(table["rank"]) == [1, 1, 3]
    assert second.behind_best == pytest.approx(clips[0][0] / 200)
    assert second.behind_low < 0 < second.behind_high
    assert "first (tuned), is not distinguishable from second (tuned)." in printed
    assert f"({second.behind_low:.3f} to {second.behind_high:.3f})" in printed
    assert [line[0] for line in made_up.cells(made_up.rendered(printed))[1:]] == ["1=", "1=", "3"]


def test_copies_of_a_clip_in_one_group_do_not_narrow_the_interval(tmp_path):
    clips = made_up.skilled(0.6, 8)
    clips[0] = (0, 10, 10)
    made_up.save(tmp_path, made_up.data(8, "once"), "x", clips)
    made_up.save(tmp_path, made_up.data(80, "grouped", groups=8), "x", clips * 10)
    made_up.save(tmp_path, made_up.data(80, "loose"), "x", clips * 10)
    table = sedboard.leaderboard(tmp_path).set_index("dataset")
    width = table.high - table.low
    assert width["grouped"] == pytest.approx(width["once"])
    assert width["loose"] < width["once"] / 3


@pytest.mark.parametrize("groups", [1, 3])
def test_too_few_groups_are_said_to_be_so(tmp_path, groups):
    record = made_up.data(12, groups=groups)
    made_up.save(tmp_path, record, "good", made_up.skilled(0.9, 12))
    made_up.save(tmp_path, record, "bad", made_up.skilled(0.1, 12))
    table = sedboard.leaderboard(tmp_path)
    assert list(table["rank"]) == [1, 1]
    assert table.low.isna().all() == (groups == 1)
    assert "too few groups to tell" in made_up.files(tmp_path)["README.md"]


def test_a_perfect_score_is_not_certain_and_no_interval_depends_on_the_other_rows(tmp_path):
    record = made_up.data(10)
    made_up.save(tmp_path, record, "perfect", [(2, 2, 2)] * 10)
    made_up.save(tmp_path, record, "fair", made_up.skilled(0.6, 10))
    before = sedboard.leaderboard(tmp_path)[["low", "high"]]
    made_up.save(tmp_path, record, "newcomer", made_up.skilled(0.2, 10))
    assert 0.8 < before.low[0] < 0.95
    assert np.allclose(sedboard.leaderboard(tmp_path)[["low", "high"]][:2], before)
