"""TUT Sound Events 2016, the real-life audio of DCASE 2016 Task 3.

The challenge scores each scene apart and averages the two; the condition `scene` gives that.
"""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from sedboard import Dataset, Split, hookimpl
from sedboard_datasets._tut import TutSoundEvents, zenodo


class Tut2016(TutSoundEvents):
    """Binaural recordings of homes and residential areas, with 17 classes."""

    name = "tut2016"
    title = "TUT Sound Events 2016"
    licence = "Free for non-commercial use; do not redistribute. The doc archive has the terms"
    citation = "Tampere University of Technology: TUT Sound Events 2016 (DCASE 2016 Task 3)"
    downloads = (
        zenodo(45759, 2016, "development.doc", "33fd26a895530aef607a07b08704eacd"),
        zenodo(45759, 2016, "development.meta", "7b29f0e2b82b3f264653cb4fa43da75d"),
        zenodo(45759, 2016, "development.audio", "a6006efaa85bb69d5064b00c6802a8f8"),
        zenodo(996424, 2016, "evaluation.doc", "0644b54d96f4cefd0ecb2c7ea9161aa9"),
        zenodo(996424, 2016, "evaluation.meta", "91c266b0780ac619a0d74298a3805e9e"),
        zenodo(996424, 2016, "evaluation.audio", "29434e8c53bd51206df0234e6cf2238c"),
    )
    sizes: ClassVar[Mapping[Split, int]] = {"dev": 22, "test": 10}
    year = 2016
    scenes = ("home", "residential_area")


@hookimpl
def sedboard_datasets() -> Sequence[type[Dataset]]:
    return [Tut2016]
