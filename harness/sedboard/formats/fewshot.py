"""DCASE few-shot bioacoustics tables: POS, NEG or UNK under `Q`, or under each class."""

from collections.abc import Sequence

import numpy as np

from sedboard.formats.annotations import ReaderOptions, Rows
from sedboard.formats.columns import event_rows
from sedboard.formats.header import Header
from sedboard.formats.sheet import Sheet
from sedboard.formats.text import shown

_ROLES = ("name", "onset", "offset")
_MARKS = frozenset({"POS", "NEG", "UNK", ""})


def recognises(header: Header, text: str) -> bool:
    """Whether some class column holds nothing but the three marks."""
    if any(header.column(role) is None for role in _ROLES) or not header.unknown():
        return False
    if header.titled("Q") is not None:
        return True
    if header.column("label") is not None:
        return False
    sheet = header.body(text)
    return any({""} != _marks(sheet, n) <= _MARKS for n in header.unknown())


def _marks(sheet: Sheet, column: int) -> set[str]:
    return {cell.strip().upper() for cell in set(sheet.cells(column))}


def read(header: Header, text: str, options: ReaderOptions) -> Rows:
    """POS rows are events and UNK rows ignored regions. `Q` names no class, so gives no label."""
    sheet = header.body(text)
    roles = {role: column for role in _ROLES if (column := header.column(role)) is not None}
    every = event_rows(sheet, roles, lambda column: header.values(sheet, column))
    chosen = header.label_column(options.label_column) if options.label_column else None
    classes = header.unknown() if chosen is None else [chosen]
    marks = np.array([[cell.upper() for cell in sheet.texts(n)] for n in classes], object).T
    for (row, column), mark in np.ndenumerate(marks):
        if mark not in _MARKS:
            title = shown(header.titles[classes[column]])
            raise sheet.error(row, f"{title} holds {shown(mark)}, not POS, NEG or UNK")
    names = every.names or []
    if options.shots:
        _drop_shots(marks, names, every, options.shots)
    rows, columns = np.nonzero((marks == "POS") | (marks == "UNK"))
    titles = [header.titles[n] for n in classes]
    return Rows(
        sheet.path,
        sheet.lines[rows],
        every.onsets[rows],
        every.offsets[rows],
        None if titles in (["Q"], ["q"]) else [titles[column] for column in columns],
        [names[row] for row in rows],
        unknown=marks[rows, columns] == "UNK",
        listed=every.listed,
    )


def _drop_shots(marks: np.ndarray, names: Sequence[str], every: Rows, shots: int) -> None:
    """The challenge's rule: drop what ends by the end of a recording's last example."""
    recordings: dict[str, list[int]] = {}
    for row in np.argsort(every.onsets, kind="stable").tolist():
        recordings.setdefault(names[row], []).append(row)
    for rows in map(np.array, recordings.values()):
        for column in marks.T:
            if len(examples := rows[column[rows] == "POS"][:shots]):
                column[rows[every.offsets[rows] <= every.offsets[examples[-1]]]] = ""
