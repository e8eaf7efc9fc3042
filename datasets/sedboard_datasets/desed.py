"""DESED's real recordings: the public evaluation set as test, and validation as dev.

Validation has no audio archive, as its clips are cut from YouTube. Put `validation.tsv` and
`audio/validation/` in the folder to use it. The train sets are not read.
"""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from sedboard import Clip, Dataset, Download, Split, hookimpl
from sedboard.formats import read_annotations
from sedboard_datasets._official import OfficialDataset, with_audio


class Desed(OfficialDataset):
    """10-second clips of ten domestic sounds, from DCASE Task 4."""

    name = "desed"
    title = "DESED"
    protocols = ("saliency-onset", "desed-collar", "psds1", "psds2")
    licence = "CC BY 4.0 (the public evaluation set)"
    citation = "DESED, by the organisers of DCASE Task 4; Zenodo record 4560759"
    downloads = (
        Download(
            "https://zenodo.org/record/4560759/files/DESED_public_eval.tar.gz?download=1", None
        ),
    )
    sizes: ClassVar[Mapping[Split, int]] = {"dev": 1168, "test": 692}

    def splits(self) -> Mapping[Split, Sequence[Clip]]:
        return self.require(
            {
                "dev": self._clips("validation", "audio/validation"),
                "test": self._clips("public", "audio/eval/public"),
            },
            "public.tsv with audio/eval/public/, or validation.tsv with audio/validation/",
        )

    def _clips(self, table_stem: str, audio: str) -> list[Clip]:
        """Clips are named `<video>_<start>_<end>`, and those of one video are one group."""
        if (table := self.find(f"{table_stem}.tsv") or self.find(f"{table_stem}.csv")) is None:
            return []
        found = with_audio(read_annotations(table).clips, self.find(audio) or self.root / audio)
        return [Clip(stem, file, events, stem.rsplit("_", 2)[0]) for stem, file, events in found]


@hookimpl
def sedboard_datasets() -> Sequence[type[Dataset]]:
    return [Desed]
