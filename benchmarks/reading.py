"""Processor time to read a DCASE table into events by recording, beside other tools' readers.

    python benchmarks/reading.py [TABLE.tsv]

With no table, it makes one of 100,000 rows. It needs the `test` extra.
"""

import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import sed_eval
import sed_scores_eval

from sedboard import Events
from sedboard.formats import read_annotations, write_events


def made_up(path: Path) -> Path:
    random = np.random.default_rng(0)
    onsets = random.uniform(0, 600, (1000, 100))
    labels = [f"class{n % 10}" for n in range(100)]
    write_events(path, {f"r{n}.wav": Events(row, row + 1, labels) for n, row in enumerate(onsets)})
    return path


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        table = Path(sys.argv[1]) if sys.argv[1:] else made_up(Path(folder, "table.tsv"))
        ours = None
        for name, read, repeat in (
            ("sedboard", read_annotations, 3),
            ("sed_scores_eval", sed_scores_eval.io.read_ground_truth_events, 1),
            ("sed_eval", sed_eval.io.load_event_list, 1),
        ):
            times = timeit.repeat(
                partial(read, str(table)),
                "import gc; gc.enable()",
                time.process_time,
                repeat,
                number=1,
            )
            ours = ours or min(times)
            print(f"{name:16}{min(times) * 1000:9.1f} ms{min(times) / ours:7.1f}x")


if __name__ == "__main__":
    main()
