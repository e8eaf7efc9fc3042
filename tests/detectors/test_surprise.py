import numpy as np
import pytest
from scipy import stats

from detectors import plain_surprise as plain
from detectors.sounds import RATE, REGISTRY, between, events, noise, scene, scores, tone
from sedboard import Audio, Fusion, InputError
from sedboard_plugins.echoic import sedboard_detectors

SCENE = scene(12)


@pytest.mark.parametrize("memory", [8, 34, 1100, 3000])
def test_gaussian_surprise_is_the_divergence_between_two_fits(memory):
    expected = plain.surprise(plain.amplitudes(SCENE), memory).mean(axis=1)
    found = scores(f"gaussian-surprise:memory_frames={memory}", SCENE).values
    np.testing.assert_allclose(found, expected, rtol=2e-3)


def test_log_surprise_equals_the_plain_transcription():
    found = scores("log-surprise:tolerance=4", SCENE).values
    np.testing.assert_allclose(found, plain.log_surprise(plain.amplitudes(SCENE), 136), atol=1e-4)


@pytest.mark.parametrize(
    ("fusion", "depth", "memory"),
    [
        ("jsd", 5, 34),
        ("renyi-1", 4, 22),
        ("renyi-inf", 4, 16),
        ("cramer", 4, 42),
        ("bhattacharyya", 5, 34),
    ],
)
def test_echoic_defaults_equal_the_plain_transcription_of_table_1(fusion, depth, memory):
    expected = plain.echoic(SCENE, fusion, depth, memory)
    assert expected.max() > 0.01
    np.testing.assert_allclose(scores(f"echoic-{fusion}", SCENE).values, expected, atol=1e-4)


@pytest.mark.parametrize(
    ("fusion", "expected"),
    [
        ("jsd", 1.5 * np.log(2) - 0.75 * np.log(3)),
        ("renyi-1", np.log(2)),
        ("renyi-inf", np.log(2)),
        ("cramer", 0.5),
        ("bhattacharyya", np.log(2) / 2),
    ],
)
def test_fusions_on_histograms_worked_by_hand(fusion, expected):
    histograms = np.array([[[1, 0], [0.3, 0.7]], [[0.5, 0.5], [0.3, 0.7]]])
    found = REGISTRY.fusions[fusion]().fuse(histograms)
    np.testing.assert_allclose(found, [expected, 0], atol=1e-7)


def test_depth_one_is_log_surprise():
    single = scores("log-surprise:memory_frames=34,tolerance=4", SCENE)
    np.testing.assert_array_equal(scores("echoic-jsd:depth=1", SCENE).values, single.values)


def test_any_fusion_becomes_a_detector():
    class Variation(Fusion):
        name = "variation"
        depth = 2

        def fuse(self, histograms):
            return np.abs(histograms[0] - histograms[1]).sum(axis=1)

    (kind,) = sedboard_detectors([Variation])
    detector = kind()
    assert (kind.name, detector.depth, detector.memory_frames) == ("echoic-variation", 2, 34)
    found = detector.decide(detector.detect(Audio(SCENE, RATE)))
    np.testing.assert_allclose(found.onsets, np.arange(1, 11.5, 1.7), atol=0.03)


def test_a_memory_too_long_to_hold_is_refused():
    with pytest.raises(InputError, match="at most 65536"):
        REGISTRY.detector("echoic-jsd:depth=12,memory_frames=44")


def test_a_streamed_recording_is_read_once_for_all_scales():
    reads = []
    scores("echoic-jsd", Audio.streamed(lambda: reads.append(1) or [SCENE], RATE, 12))
    assert len(reads) == 1


def test_steady_noise_has_the_predicted_surprise():
    samples = noise(20)
    assert scores("gaussian-surprise", samples).values.mean() * 137**2 == pytest.approx(1, rel=0.2)
    assert (scores("log-surprise", samples).values > 0).mean() < 0.005


def test_a_very_loud_event_leaves_no_trace_once_it_is_forgotten():
    quiet = noise(8, level=1e-4)
    loud = quiet.copy()
    loud[2 * RATE : 3 * RATE] *= 3000
    after, alone = (between(scores("gaussian-surprise", x), 5, 8) for x in (loud, quiet))
    np.testing.assert_allclose(after, alone, rtol=1e-3)


@pytest.mark.parametrize("name", ["gaussian-surprise", "gamma-surprise:forgetting=0.95"])
def test_a_lasting_tone_stops_being_surprising(name):
    curve = scores(name, noise(8) + tone(8, 4, 8, 1000, 0.2))
    assert between(curve, 3.98, 4.05).max() > 10 * between(curve, 6, 7.9).max()


def test_the_logarithm_saves_a_weak_event_from_a_loud_one():
    samples = noise(9)
    samples[3 * RATE :][: RATE // 5] *= 500
    samples[7 * RATE :][: RATE // 5] *= 3
    np.testing.assert_allclose(events("gaussian-surprise", samples).onsets, [3], atol=0.03)
    np.testing.assert_allclose(events("log-surprise", samples).onsets, [3, 7], atol=0.03)


def test_gamma_surprise_is_the_divergence_between_two_gamma_densities():
    power, _ = plain.mel_power(SCENE)
    counts = np.sqrt(power / np.percentile(power, 25, axis=0)) + 1e-3
    shapes = [100 * counts[:100].mean(axis=0)]
    for frame in counts:
        shapes.append(0.99 * shapes[-1] + frame)
    found = scores("gamma-surprise", SCENE).values
    for t in (0, 100, 273, 1024, 1120):
        prior, posterior = (stats.gamma(shapes[at], scale=0.01) for at in (t, t + 1))
        rates = np.linspace(posterior.ppf(1e-10), posterior.isf(1e-10), 300)
        density = posterior.pdf(rates) * (posterior.logpdf(rates) - prior.logpdf(rates))
        assert found[t] == pytest.approx(np.trapezoid(density, rates, axis=0).mean(), rel=1e-3)
