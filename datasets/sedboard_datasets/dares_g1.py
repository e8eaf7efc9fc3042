"""DARES-G1, as a preset over a user's folder. It has not been tried on the original files.

No layout or annotation format is on record for it, so there is no parser of its own: the
annotations must be in a format that `-D PATH` reads.
"""

from collections.abc import Sequence

from sedboard import Dataset, hookimpl
from sedboard.folder import FolderPreset


class DaresG1(FolderPreset):
    """60-second recordings of streets and public buildings. Not tried on the original files."""

    name = "dares-g1"
    title = "DARES-G1"
    protocols = ("saliency-onset",)
    licence = "Not on record; ask its authors"
    citation = "Grootel et al., 2009: DARES-G1"
    obtain = (
        "no download is known, so ask its authors (Grootel et al., 2009), and put the audio in a"
        " folder with annotations in a supported format"
    )


@hookimpl
def sedboard_datasets() -> Sequence[type[Dataset]]:
    return [DaresG1]
