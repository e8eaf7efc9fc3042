"""`sedboard check`."""

import numpy as np
import soundfile

UNRULY = """
import os, time
from sedboard import Detector, Events, hookimpl

def detector(title, listen):
    class Unruly(Detector):
        name = title

        def detect(self, audio):
            return listen()

    return Unruly

@hookimpl
def sedboard_detectors():
    return [
        detector("dies", lambda: os._exit(3)),
        detector("hangs", lambda: time.sleep(600)),
        detector("chatters", lambda: Events([0], [0.01])),
        detector("calm", Events),
    ]
"""


def test_a_file_has_its_own_plugins_checked_and_a_name_that_plugin(cli, tmp_path, loudness):
    (tmp_path / "mine.py").write_text(loudness)
    done = cli("check", "mine.py", "cramer", "--jobs", 1)
    assert sorted(line.split() for line in done.stdout.splitlines()) == [
        ["ok", "cramer"],
        ["ok", "loudness"],
    ]


def test_each_faulty_plugin_is_named_and_the_others_are_still_checked(cli, tmp_path):
    (tmp_path / "unruly.py").write_text(UNRULY)
    (tmp_path / "broken.py").write_text("import no_such_module\n")
    text = cli("check", "unruly.py", "broken.py", "--jobs", 1, "--timeout", 3, status=1).stdout
    text = " ".join(text.split())
    assert "FAILED dies killed its process" in text
    assert "FAILED hangs hung" in text
    assert "FAILED chatters silence" in text
    assert "FAILED plugin broken.py: ModuleNotFoundError" in text
    assert "ok calm" in text


def test_an_unknown_target_is_bad_input(cli):
    assert "did you mean energy?" in cli("check", "enrgy", status=2).stderr


def test_data_faults_are_given_by_file_and_line(cli, tmp_path):
    (tmp_path / "birds").mkdir()
    soundfile.write(tmp_path / "birds" / "a.wav", np.zeros(24_000), 8000)
    (tmp_path / "birds" / "a.txt").write_text("1\t2\twren\n")
    assert "errors: 0" in cli("check", "birds").stdout
    (tmp_path / "birds" / "a.txt").write_text("1\t2\twren\n1\t2\twren\n")
    for target in ("birds", "birds/a.txt"):
        assert "a.txt, line 2" in cli("check", target, status=1).stdout
