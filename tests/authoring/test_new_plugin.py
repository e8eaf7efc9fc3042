"""From `sedboard new-plugin` to a leaderboard, with pip installing into a folder of its own."""

import json
import os
import re
import subprocess
import sys
import tomllib

import numpy as np
import pytest
import soundfile

from sedboard.formats import read_annotations

NAMES = {"detector": "level-meter", "fusion": "spread", "dataset": "beeps"}


def python(folder, *arguments):
    paths = [str(folder / "site"), *filter(None, [os.environ.get("PYTHONPATH")])]
    changes = {"PYTHONPATH": os.pathsep.join(paths), "SEDBOARD_CACHE": str(folder / "cache")}
    done = subprocess.run(
        [sys.executable, "-m", *arguments],
        cwd=folder,
        env=os.environ | changes,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_new_packages_pass_their_tests_install_and_are_ranked(cli, tmp_path, loudness):
    pytest.importorskip("pip")
    for kind, name in NAMES.items():
        cli("new-plugin", name, "--kind", kind)
    cli("new-plugin", "loudness")
    assert " passed" in python(tmp_path, "pytest", "-q", "level-meter")
    (tmp_path / "loudness/src/sedboard_loudness/__init__.py").write_text(loudness)
    offline = "--no-index", "--no-deps", "--no-build-isolation", "--target", "site"
    python(tmp_path, "pip", "install", *offline, *(f"./{n}" for n in (*NAMES.values(), "loudness")))
    assert " passed" in python(tmp_path, "pytest", "-q", "spread", "beeps")

    detectors = ["level-meter", "echoic-spread", "loudness"]
    chosen = [word for name in detectors for word in ("-d", name)]
    rows = json.loads(python(tmp_path, "sedboard", "run", *chosen, "-D", "beeps", "-j1", "--json"))
    tuned = {row["detector"]: row["f1"] for row in rows if row["setting"] == "tuned"}
    assert tuned.keys() == set(detectors)
    assert min(tuned.values()) > 0.5
    pages = "\n".join(page.read_text("utf-8") for page in (tmp_path / "results").rglob("*.md"))
    for name in detectors:
        rank_name_f1_interval = rf"^\|\W*\d.*{name}.*\d\.\d+.*\d\.\d+.*\d\.\d+"
        assert re.search(rank_name_f1_interval, pages, re.MULTILINE), pages


def test_a_plugin_file_runs_without_a_package(cli, tmp_path, loudness):
    (tmp_path / "mine.py").write_text(loudness)
    samples = np.zeros(48_000)
    samples[16_000:24_000] = np.random.default_rng(0).normal(0, 0.1, 8000)
    soundfile.write(tmp_path / "burst.wav", samples, 16_000)
    cli("detect", "burst.wav", "--plugin", "mine.py", "-d", "loudness", "-o", "found.tsv")
    (events,) = read_annotations(tmp_path / "found.tsv").clips.values()
    assert (events.onsets.tolist(), events.offsets.tolist()) == ([1], [1.5])


def test_a_new_package_never_fetches_sedboard_by_name(cli, tmp_path):
    cli("new-plugin", "mine")
    package = tomllib.loads((tmp_path / "mine/pyproject.toml").read_text())
    wanted = [*package["project"]["dependencies"], *package["build-system"]["requires"]]
    assert not any("sedboard" in requirement for requirement in wanted)


@pytest.mark.parametrize("name", ["My Detector", "../up", "energy", "plugins", "kept"])
def test_a_bad_or_taken_name_writes_nothing(cli, tmp_path, name):
    (tmp_path / "kept").mkdir()
    assert name in cli("new-plugin", name, status=2).stderr
    assert [path.name for path in tmp_path.rglob("*")] == ["kept"]
