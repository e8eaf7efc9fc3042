"""Office scenes like those of DCASE2016 task 2, in which no test event is heard in training.

The challenge's dev scenes reuse its training events. Here the 20 isolated recordings of each
class are dealt 12 to train, 4 to dev and 4 to test.
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from sedboard import AudioFile, Clip, Dataset, Download, InputError, Split, hookimpl
from sedboard_datasets.mixing import MixedDataset, Recipe, Source
from sedboard_datasets.mixing.pools import Pools, audio_files, deal

_PARENT = "dcase2016-task2"
_OFFICIAL_COUNT = 220
_ISOLATED = re.compile(
    r"(clearthroat|cough|doorslam|drawer|keyboard|keys|knock|laughter|pageturn|phone|speech)"
    r"(?:Drop)?\d+"
)


class OfficeMix(MixedDataset):
    """5 to 12 of the DCASE2016 isolated office events in 30 s of background."""

    name = "office-mix"
    title = "Office mix"
    licence = "CC BY 3.0 (DCASE2016 task 2)"
    citation = "G. Lafay, IRCCYN: the isolated events of DCASE2016 task 2"
    downloads = (
        Download(
            "https://archive.org/download/dcase2016_task2_train_dev/dcase2016_task2_train_dev.zip",
            "md5:4e1b5e8887159193e8624dec801eb9e7",
        ),
    )
    made_from = (_PARENT,)

    def recipe(self) -> Recipe:
        return Recipe(
            30, (5, 12), overlap_share=0.5, ebr_levels_db=(-6, 0, 6), same_class_overlaps=False
        )

    @property
    def root(self) -> Path:
        """A fetched copy of the challenge's data serves as well as one of its own."""
        own = super().root
        fetched = own.with_name(_PARENT) if not (self.events or self.path) else own
        return fetched if fetched.is_dir() and not own.is_dir() else own

    def event_pools(self) -> Pools:
        return deal(self._isolated())

    def caveats(self, splits: Mapping[Split, Sequence[Clip]]) -> Sequence[str]:
        count = len(self._isolated())
        subset = [f"from {count} of {_OFFICIAL_COUNT} source clips"] * (count < _OFFICIAL_COUNT)
        return [*super().caveats(splits), *subset]

    def _isolated(self) -> list[Source]:
        found = {
            path.stem: Source(AudioFile(path), f"{_PARENT}/{path.stem}", match[1])
            for path in audio_files(self.root)
            if (match := _ISOLATED.fullmatch(path.stem))
        }
        if not found:
            raise InputError("no isolated events, such as cough004.wav, in or below it", self.root)
        return [found[stem] for stem in sorted(found)]


@hookimpl
def sedboard_datasets() -> Sequence[type[Dataset]]:
    return [OfficeMix]
