"""Arrays kept on disk, so that memory does not grow with the training set."""

import os
import tempfile
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Shelf:
    """A list of arrays in a temporary file that has no name and vanishes with it."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._places: list[tuple[int, tuple[int, ...], np.dtype[Any]]] = []

    def __len__(self) -> int:
        return len(self._places)

    def append(self, array: NDArray[Any]) -> None:
        self._places.append((self._file.seek(0, os.SEEK_END), array.shape, array.dtype))
        self._file.write(array.tobytes())

    def __getitem__(self, index: int) -> NDArray[Any]:
        position, shape, dtype = self._places[index]
        array = np.empty(shape, dtype)
        self._file.seek(position)
        self._file.readinto(array.data)
        return array
