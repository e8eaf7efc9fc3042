import shutil

import numpy as np
import pytest
import soundfile

import sedboard

PLUGIN = """
import numpy as np
from sedboard import Detector, Rule, Scores, hookimpl

class Loud(Detector):
    name = "loud"
    rule = Rule(threshold=0.1, scale="absolute")

    def detect(self, audio):
        frames = audio.samples.reshape(-1, 160)
        return Scores(frames.std(axis=1), np.arange(len(frames) + 1) * 0.02)

class Keen(Loud):
    name = "keen"
    rule = Rule(threshold=0.02, scale="absolute")

@hookimpl
def sedboard_detectors():
    return [Loud, Keen]
"""


@pytest.fixture(scope="session")
def finished_run(tmp_path_factory):
    """Six clips, each with a loud beep at 1 s, a soft one at 2 s and an unlisted bang at 3 s."""
    root = tmp_path_factory.mktemp("run")
    (root / "beeps").mkdir()
    lines = ["filename\tonset\toffset\tevent_label"]
    for n in range(6):
        samples = np.random.default_rng(n).normal(0, 0.002, 32_000)
        for second, level in ((1, 0.5), (2, 0.06), (3, 0.5)):
            samples[8000 * second :][:2400] += level * np.sin(np.arange(2400) * (0.3 + n / 10))
        soundfile.write(root / f"beeps/take{n}.wav", samples, 8000)
        lines += [f"take{n}.wav\t1\t1.3\tloud", f"take{n}.wav\t2\t2.3\t</script><b>soft</b>"]
    (root / "beeps/events.tsv").write_text("\n".join(lines) + "\n")
    (root / "beep_plugin.py").write_text(PLUGIN)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEDBOARD_CACHE", str(root / "cache"))
        options = {"plugins": root / "beep_plugin.py", "jobs": 1, "progress": False}
        sedboard.run(["loud", "keen"], root / "beeps", out=root / "results", **options)
    return root


@pytest.fixture
def board(finished_run, tmp_path):
    """Copies of that run's `results` and `beeps` in the working folder."""
    shutil.copytree(finished_run / "beeps", tmp_path / "beeps")
    return shutil.copytree(finished_run / "results", tmp_path / "results")


@pytest.fixture
def blank_plots(monkeypatch):
    """Spares the drawing, in tests that do not look at plots."""
    monkeypatch.setattr("sedboard.reporting.plots.png", lambda chart, comment: comment.encode())
