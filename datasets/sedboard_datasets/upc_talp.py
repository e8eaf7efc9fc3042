"""UPC-TALP, as a preset over a user's folder. It has not been tried on the original files.

No layout or annotation format is on record for it, so there is no parser of its own: the
annotations must be in a format that `-D PATH` reads. The echoic log-surprise paper uses
microphone 3. Where each microphone has its own file, give that one's files and `channel=1`.
"""

from collections.abc import Sequence

from pydantic import PositiveInt

from sedboard import Dataset, hookimpl
from sedboard.folder import FolderPreset


class UpcTalp(FolderPreset):
    """Isolated meeting-room events from CLEAR 2006. Not tried on the original files."""

    name = "upc-talp"
    title = "UPC-TALP"
    protocols = ("saliency-onset",)
    licence = "ELRA licence, non-commercial"
    citation = "Temko et al., 2007: UPC-TALP database of isolated meeting-room acoustic events"
    obtain = (
        "order ELRA-S0268 at http://catalog.elra.info/en-us/repository/browse/ELRA-S0268/ and put"
        " the audio in a folder with annotations in a supported format"
    )

    channel: PositiveInt | None = 3


@hookimpl
def sedboard_datasets() -> Sequence[type[Dataset]]:
    return [UpcTalp]
