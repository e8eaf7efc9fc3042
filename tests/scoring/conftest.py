import json

import pytest


@pytest.fixture
def write(tmp_path):
    """Write {clip: [(onset, offset, label)]}, or one clip's list, as a DCASE table."""

    def table(name, clips):
        lines = ["filename\tonset\toffset\tevent_label"]
        for clip, rows in (clips if isinstance(clips, dict) else {"a.wav": clips}).items():
            lines += ["\t".join(map(str, (clip, *row))) for row in rows or [("", "", "")]]
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("\n".join(lines) + "\n")
        return path

    return table


@pytest.fixture
def scored(cli, write):
    """The JSON of `sedboard score` on two such tables, with standard error under "stderr"."""

    def score(reference, estimate, *options):
        files = write("reference.tsv", reference), write("estimate.tsv", estimate)
        done = cli("score", *files, *options, "--json")
        return json.loads(done.stdout) | {"stderr": done.stderr}

    return score
