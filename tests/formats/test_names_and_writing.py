import csv

import pytest

from sedboard import Events, InputError
from sedboard.formats import (
    format_events,
    pair_names,
    read_annotations,
    spreadsheet_text,
    write_events,
)


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a", "audio\\a.wav", "C:\\x\\a.WAV"])
def test_spellings_of_one_recording(name):
    assert pair_names(["a.wav", "b.wav"], [name, "other.wav"]) == {name: "a.wav"}


@pytest.mark.parametrize(
    ("known", "given", "pairs"),
    [
        (["Y_3.000.wav", "Y_3.wav"], ["Y_3.000"], {"Y_3.000": "Y_3.000.wav"}),
        (["Y_3.wav"], ["Y_3.000"], {}),
        (["e\u0301.wav"], ["é"], {"é": "e\u0301.wav"}),
        (["a.wav", "a.flac"], ["x/a.flac"], {"x/a.flac": "a.flac"}),
        (["s1/wav/a.wav", "s2/wav/a.wav"], ["s2/txt/a"], {"s2/txt/a": "s2/wav/a.wav"}),
        (["s1/a.wav"], ["s2/a", "s1/a"], {"s1/a": "s1/a.wav"}),
        (["s1/a.wav", "s2/b.wav"], ["s2/a"], {}),
    ],
)
def test_dots_and_folders_keep_recordings_apart(known, given, pairs):
    assert pair_names(known, given) == pairs


@pytest.mark.parametrize(
    ("known", "given"), [(["s1/a.wav", "s2/a.wav"], ["a"]), (["a.wav"], ["a.wav", "a.flac"])]
)
def test_an_ambiguous_name_is_an_error(known, given):
    with pytest.raises(InputError, match=r"could (both )?mean"):
        pair_names(known, given)


LABELS = ("=1+1", 'a|b, "c"', "<b>x</b>", "'=quoted", "@é")
EVENTS = Events([0.1, 1, 2, 3, 4.123456], [0.3, 1, 2.5, 3.5, 9], LABELS, [0.5, 1e-9, 3, -2, 0.25])


@pytest.mark.parametrize("name", ["-a.tsv", "-a.csv", "-a.txt", "-a.Table.1.selections.txt"])
@pytest.mark.parametrize("events", [EVENTS, Events([1], [2]), Events()], ids=len)
def test_written_events_read_back_equal(tmp_path, name, events):
    write_events(tmp_path / name, {"-a": events})
    back = read_annotations(tmp_path / name).clips["-a"]
    assert back.onsets.tolist() == events.onsets.tolist()
    assert back.offsets.tolist() == events.offsets.tolist()
    assert back.labels == events.labels
    if events.scores is not None and name != "-a.txt":
        assert back.scores.tolist() == events.scores.tolist()


def test_raven_selections_count_from_one_along_the_files(read):
    clips = {"a.wav": Events([1], [2]), "b.wav": Events([5], [6])}
    text = format_events(clips, "raven", durations={"a.wav": 60})
    rows = csv.DictReader(text.splitlines(), delimiter="\t")
    assert [(r["Selection"], float(r["Begin Time (s)"])) for r in rows] == [("1", 1), ("2", 65)]
    assert read(text) == {"a.wav": [(1, 2, None)], "b.wav": [(5, 6, None)]}


def test_no_written_cell_is_a_formula():
    cells = [
        c for row in csv.reader(format_events({"=a": EVENTS}, "csv").splitlines()) for c in row
    ]
    assert "'=1+1" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "@"))]
    assert [spreadsheet_text(text) for text in ("+1", "-x", "dog")] == ["'+1", "'-x", "dog"]


def test_what_a_format_cannot_hold_is_refused(tmp_path):
    with pytest.raises(InputError, match="one recording"):
        write_events(tmp_path / "x.txt", {"a": EVENTS, "b": EVENTS})
    with pytest.raises(InputError, match=r"\.tsv"):
        write_events(tmp_path / "x.xlsx", {"a": EVENTS})
    assert not list(tmp_path.iterdir())
