"""Downloading a dataset's archives and unpacking them, so that it is whole or absent."""

import json
from typing import Any

from sedboard.specs import Dataset

RECEIPT = ".sedboard-fetch.json"


def is_verified(dataset: Dataset) -> bool:
    """Whether `fetch` unpacked this copy from the recorded archives, and no file changed size."""
    try:
        receipt: dict[str, Any] = json.loads((dataset.root / RECEIPT).read_bytes())
        checksums = [download.checksum for download in dataset.downloads]
        return (
            None not in checksums
            and receipt["checksums"] == checksums
            and all(
                (dataset.root / n).stat().st_size == size for n, size in receipt["files"].items()
            )
        )
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False
