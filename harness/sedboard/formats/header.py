"""The header of a table: where it is, and what each column means."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np

from sedboard.errors import InputError
from sedboard.events import Floats
from sedboard.formats.numbers import number
from sedboard.formats.sheet import DELIMITERS, SPACES, Sheet, first_lines, split_line
from sedboard.formats.text import shown

MAX_TITLE_LINES = 50

# Where a table has several spellings of one role, the earliest here wins.
_SPELLINGS = {
    "name": "filename audiofilename beginfile beginpath file filepath audiofile soundfiles"
    " soundfile wavfile fname infile audiopath path recording recordingid fileid audioid clipid"
    " clip audio wav",
    "onset": "onset eventonset onsettime onsets begintime starttime timestart eventstart start"
    " begin tstart tmin xmin from time timestamp",
    "offset": "offset eventoffset offsettime offsets endtime stoptime timeend eventend end stop"
    " tend tmax xmax to",
    "duration": "duration deltatime length dur",
    "label": "eventlabel label annotation species commonname class classname eventclass eventtype"
    " event category speciescode scientificname calltype call sound tag tags labels eventlabels"
    " type text",
    "score": "score confidence probability prob",
    "low_hz": "lowfreq lowfrequency low freqlow minfreq fmin",
    "high_hz": "highfreq highfrequency high freqhigh maxfreq fmax",
    "aside": "note notes comment comments remarks index row unnamed0 scene scenelabel selection"
    " view channel annotator date",
}
_ROLES = {
    key: (role, rank) for role, keys in _SPELLINGS.items() for rank, key in enumerate(keys.split())
}
_UNITS = {
    "": 1.0, "s": 1.0, "sec": 1.0, "secs": 1.0, "seconds": 1.0, "hz": 1.0, "khz": 1e3,
    "ms": 1e-3, "msec": 1e-3, "milliseconds": 1e-3, "minutes": 60.0,
}  # fmt: skip


def key_of(title: str) -> str:
    """A column's title without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", title).casefold()


@lru_cache(maxsize=4096)
def _meaning(title: str) -> tuple[str, int, float] | None:
    """A title's role, the rank of its spelling, and the factor to seconds or hertz."""
    key = key_of(title)
    for unit, factor in _UNITS.items():
        if key.endswith(unit) and (known := _ROLES.get(key.removesuffix(unit))):
            return *known, factor
    return None


@dataclass(frozen=True)
class Header:
    """The line that names a table's columns."""

    path: Path
    line: int
    delimiter: str
    titles: tuple[str, ...]

    @classmethod
    def find(cls, path: Path, text: str) -> Self | None:
        """The first line that names columns, below any title lines and above any times."""
        best: tuple[int, Self] | None = None
        for place, line in first_lines(text, MAX_TITLE_LINES):
            splits = {d: split_line(line, d) for d in DELIMITERS if d in line or d == "\t"}
            for delimiter, cells in splits.items():
                if sum(number(cell) is not None for cell in cells[:4]) >= min(2, len(cells)) or (
                    cells and number(cells[0]) is not None and "." in cells[0].replace(",", ".")
                ):
                    return best[1] if best else None
                if delimiter == SPACES and cells[0] == "#":
                    cells = cells[1:]
                roles = {meant[0] for cell in cells if (meant := _meaning(cell))}
                timed = bool(roles & {"onset", "duration"})
                if delimiter == SPACES and not all(map(_meaning, cells)):
                    continue
                enough = len(roles) > 1 or "onset" in roles
                if enough and (best is None or len(roles) + 10 * timed > best[0]):
                    best = len(roles) + 10 * timed, cls(path, place, delimiter, tuple(cells))
        return best[1] if best else None

    def error(self, cause: str) -> InputError:
        """An error at the header."""
        return InputError(cause, self.path, self.line)

    def playing(self, role: str) -> list[int]:
        """The columns that could play a role, the likeliest first."""
        meanings = enumerate(map(_meaning, self.titles))
        return [n for _, n in sorted((m[1], n) for n, m in meanings if m and m[0] == role)]

    def column(self, role: str) -> int | None:
        """The column that plays a role, if any."""
        found = self.playing(role)
        if len({key_of(self.titles[n]) for n in found[:2]}) < len(found[:2]):
            raise self.error(f"two columns are called {shown(self.titles[found[0]])}")
        return found[0] if found else None

    def titled(self, *titles: str) -> int | None:
        """The first column with one of these titles, whatever the case and punctuation."""
        keys = list(map(key_of, self.titles))
        return next((keys.index(key) for key in map(key_of, titles) if key in keys), None)

    def label_column(self, chosen: str | None) -> int | None:
        """The column that the user chose for labels, or else the one that looks the part."""
        if chosen is None:
            return self.column("label")
        if (column := self.titled(chosen)) is None:
            raise self.error(f"no column {shown(chosen)}; it has {self.listed()}")
        return column

    def unknown(self) -> list[int]:
        """The titled columns that play no known role."""
        return [n for n, title in enumerate(self.titles) if title and not _meaning(title)]

    def listed(self, columns: list[int] | None = None) -> str:
        """Titles for a message."""
        titles = self.titles if columns is None else [self.titles[n] for n in columns]
        return ", ".join(map(shown, titles[:12])) + (", ..." if len(titles) > 12 else "")

    def body(self, text: str) -> Sheet:
        """The rows below, less comments and the repeats of the header in joined files."""
        sheet = Sheet.parse(self.path, text, self.delimiter, self.line)
        last = len(self.titles) - 1
        if "#" in text or self.titles[last] in sheet.cells(last):
            drop = [
                cell == self.titles[last] and number(cell) is None and self._repeats(sheet, row)
                for row, cell in enumerate(sheet.cells(last))
            ]
            comments = [cell.startswith("# ") or cell == "#" for cell in sheet.cells(0)]
            sheet = sheet.where(~(np.array(drop, bool) | np.array(comments, bool)))
        sheet.require_width(len(self.titles), f"the {len(self.titles)} of the header")
        return sheet

    def values(self, sheet: Sheet, column: int, *, optional: bool = False) -> Floats:
        """A column's numbers in seconds or hertz, whatever unit its title gives."""
        meant = _meaning(self.titles[column])
        values = sheet.values(column, self.titles[column], optional=optional)
        return values * meant[2] if meant else values

    def _repeats(self, sheet: Sheet, row: int) -> bool:
        return tuple(sheet.row(row)[1 : len(self.titles)]) == self.titles[1:]
