"""TUT Sound Events 2017, the street audio of DCASE 2017 Task 3.

The verified annotations are used, and those in `non_verified/` are not.
"""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from sedboard import Dataset, Split, hookimpl
from sedboard_datasets._tut import TutSoundEvents, zenodo


class Tut2017(TutSoundEvents):
    """Street recordings with six classes, in four folds and an evaluation set."""

    name = "tut2017"
    title = "TUT Sound Events 2017"
    licence = "TUT end-user licence, non-commercial. The doc archive has the terms"
    citation = "Tampere University of Technology: TUT Sound Events 2017 (DCASE 2017 Task 3)"
    downloads = (
        zenodo(814831, 2017, "development.doc", "aa6024e70f5bff3fe15d962b01753e23"),
        zenodo(814831, 2017, "development.meta", "50e870b3a89ed3452e2a35b508840929"),
        zenodo(814831, 2017, "development.audio.1", "6f1cd31592b8240a14be3ee513db6a23"),
        zenodo(814831, 2017, "development.audio.2", "adcff03341b84dc8d35f035b93c1efa0"),
        zenodo(1040179, 2017, "evaluation.doc", "8bbf41671949edee15d6cdc3f9e726c9"),
        zenodo(1040179, 2017, "evaluation.meta", "a951598abaea87296ca409e30fb0b379"),
        zenodo(1040179, 2017, "evaluation.audio", "1d3aa81896be0f142130ca9ca7a2b871"),
    )
    sizes: ClassVar[Mapping[Split, int]] = {"dev": 24, "test": 8}
    year = 2017
    scenes = ("street",)


@hookimpl
def sedboard_datasets() -> Sequence[type[Dataset]]:
    return [Tut2017]
