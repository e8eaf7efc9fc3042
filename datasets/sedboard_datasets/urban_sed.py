"""URBAN-SED v2.0.0: Scaper's soundscapes of UrbanSound8K events over Brownian noise.

Its train, validate and test clips draw on UrbanSound8K's folds 1-6, 7-8 and 9-10.
"""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from sedboard import Clip, Dataset, Download, Split, hookimpl
from sedboard_datasets._official import OfficialDataset, events_by_stem, with_audio

_FOLDERS: dict[Split, str] = {"train": "train", "dev": "validate", "test": "test"}


class UrbanSed(OfficialDataset):
    """10,000 synthetic 10-second soundscapes with ten classes of urban sound."""

    name = "urban-sed"
    title = "URBAN-SED v2.0.0"
    protocols = ("saliency-onset", "segment", "onset")
    licence = "CC BY 4.0"
    citation = "URBAN-SED v2.0.0, Zenodo record 1324404, made with Scaper from UrbanSound8K"
    downloads = (
        Download(
            "https://zenodo.org/record/1324404/files/URBAN-SED_v2.0.0.tar.gz?download=1",
            "md5:a2d24a2148ece7c021fcc079ee87c2dc",
        ),
    )
    made_from = ("urbansound8k",)
    sizes: ClassVar[Mapping[Split, int]] = {"train": 6000, "dev": 2000, "test": 2000}

    def splits(self) -> Mapping[Split, Sequence[Clip]]:
        return self.require(
            {split: self._clips(folder) for split, folder in _FOLDERS.items()},
            "annotations/ and audio/, each with train/, validate/ and test/",
        )

    def caveats(self, splits: Mapping[Split, Sequence[Clip]]) -> Sequence[str]:
        return ["synthetic", *super().caveats(splits)]

    def _clips(self, split: str) -> list[Clip]:
        """Each clip is annotated twice. The lists are read, or else the much larger JAMS."""
        if (folder := self.find(f"annotations/{split}")) is None:
            return []
        annotated = events_by_stem(folder, ".txt") or events_by_stem(folder, ".jams")
        return [
            Clip(*clip) for clip in with_audio(annotated, folder.parent.parent / "audio" / split)
        ]


@hookimpl
def sedboard_datasets() -> Sequence[type[Dataset]]:
    return [UrbanSed]
