import librosa
import numpy as np
import pytest

from detectors.sounds import noise
from sedboard import Audio
from sedboard_plugins.dsp.frontend import Analyser, Framer, FrontEnd


@pytest.mark.parametrize(("size", "hop"), [(440, 220), (7, 3), (5, 5), (4, 9), (592, 16)])
@pytest.mark.parametrize("piece", [1, 13, 5000])
def test_frames_are_centred_on_their_hop_however_the_sound_arrives(size, hop, piece):
    for length in (1, 9, 220, 441, 1100):
        samples = noise(1, length).astype(np.float32)
        framer = Framer(size, hop)
        parts = [framer.push(samples[at : at + piece]) for at in range(0, length, piece)]
        padded = np.pad(samples, 2000, mode="reflect")[2000 - int((size - hop) / 2) :]
        expected = [padded[frame * hop :][:size] for frame in range(length // hop)]
        frames = np.concatenate([*parts, framer.finish()])
        np.testing.assert_array_equal(frames, np.reshape(expected, (-1, size)))


@pytest.mark.parametrize(
    ("scale", "window", "power"), [("htk", "hamming", 2), ("slaney", "hann", 1)]
)
def test_mel_bands_equal_librosa(scale, window, power):
    samples = noise(1, 16_000)
    front_end = FrontEnd(0.025, 0.01, 512, window, power, 40, 50, 7000, scale)
    expected = librosa.feature.melspectrogram(
        y=samples[80:], sr=16_000, n_fft=512, win_length=400, hop_length=160, window=window,
        power=power, n_mels=40, fmin=50, fmax=7000, htk=scale == "htk",
        norm=None if scale == "htk" else "slaney",
    )  # fmt: skip
    found = front_end.whole(Audio(samples, 16_000))
    np.testing.assert_allclose(found[2:-2], expected.T[2:-2], rtol=1e-4)


def test_live_analysis_equals_that_of_the_file():
    samples, front_end = noise(12, 8000).astype(np.float32), FrontEnd(n_mels=24)
    analyser = Analyser(front_end, 8000)
    live = [analyser.push(piece) for piece in np.array_split(samples, 333)] + [analyser.finish()]
    expected = front_end.whole(Audio(samples, 8000))
    np.testing.assert_allclose(np.concatenate(live), expected, rtol=1e-4)
