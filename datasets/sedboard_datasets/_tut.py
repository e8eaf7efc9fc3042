"""The layout that the TUT Sound Events sets of 2016 and 2017 share."""

import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from sedboard import Clip, Download, SedboardWarning, Split
from sedboard.formats import read_text, recording_stem
from sedboard_datasets._official import OfficialDataset, events_by_stem, with_audio


def zenodo(record: int, year: int, part: str, md5: str) -> Download:
    """One archive of a TUT set."""
    name = f"TUT-sound-events-{year}-{part}.zip"
    return Download(f"https://zenodo.org/record/{record}/files/{name}", f"md5:{md5}")


class TutSoundEvents(OfficialDataset):
    """`audio/<scene>/<id>.wav` and `meta/<scene>/<id>.ann`, for development and evaluation."""

    protocols = ("saliency-onset", "segment", "onset")
    year: ClassVar[int]
    scenes: ClassVar[Sequence[str]]

    def splits(self) -> Mapping[Split, Sequence[Clip]]:
        stem = f"TUT-sound-events-{self.year}"
        dev, test = self.find(f"{stem}-development"), self.find(f"{stem}-evaluation")
        return self.require(
            {
                "dev": _with_folds(self._clips(dev), dev / "evaluation_setup") if dev else [],
                "test": self._clips(test) if test else [],
            },
            f"{stem}-development or {stem}-evaluation, with audio/ and meta/",
        )

    def _clips(self, part: Path) -> list[Clip]:
        return [
            Clip(stem, audio, events, conditions={"scene": scene})
            for scene in self.scenes
            for stem, audio, events in with_audio(
                events_by_stem(part / "meta" / scene, ".ann"), part / "audio" / scene
            )
        ]


def _with_folds(clips: list[Clip], setup: Path) -> list[Clip]:
    """A recording's fold is that in whose test list it stands."""
    folds = {
        recording_stem(line.split()[0]): found[1]
        for file in sorted(setup.glob("[!.]*_test.txt"))
        if (found := re.search(r"_fold(\d+)_", file.name))
        for line in read_text(file).split("\n")
        if line.strip()
    }
    if lacking := [clip.name for clip in clips if clip.name not in folds]:
        message = f"{setup}: no fold for {', '.join(lacking)}; the official folds are not used"
        warnings.warn(message, SedboardWarning, stacklevel=2)
        return clips
    return [replace(clip, fold=folds[clip.name]) for clip in clips]
