"""Lists without a header, as sed_eval and onset detectors have them.

A row is `[file [scene]] onset [offset] [label]`, or a file alone if it has no events. The layout
is that which most of the first rows have, and every row must keep to it.
"""

import re
import warnings
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sedboard.errors import InputError, SedboardWarning
from sedboard.formats.annotations import Rows
from sedboard.formats.columns import event_rows
from sedboard.formats.names import has_audio_suffix
from sedboard.formats.numbers import number
from sedboard.formats.sheet import DELIMITERS, SPACES, Sheet, first_lines, split_line
from sedboard.formats.text import UnknownFormatError, shown

SAMPLE_ROWS = 50

# Each row is spelt with N for a number, T for text and - for an empty cell. The first fit wins.
_LAYOUTS = {
    r"NNNT": "name onset offset label",
    r"NN[TN]N": "onset offset label score",
    r"NN(?:[TN]?|T.+)": "onset offset label",
    r"TNN[TN]N": "name onset offset label score",
    r"TNN.*": "name onset offset label",
    r"[TN][T-]NN.*": "name scene onset offset label source id",
    r"N(?:T[TN]*)?": "onset label",
    r"TNT?": "name onset label",
}
_ALL_WHOLE_PAIRS = re.compile(r"(?:\s*+\d++,\d++ *+(?:\n|\Z))++\s*+")


class _Layout(NamedTuple):
    delimiter: str
    roles: tuple[str, ...]


def read(path: Path, text: str) -> Rows:
    """Read a list of events, of onsets, or of recordings that have neither."""
    sample = first_lines(text, SAMPLE_ROWS)
    if sample and _ALL_WHOLE_PAIRS.fullmatch(text):
        raise InputError(
            f"{shown(sample[0][1])} may be an onset and an offset, or one time with a decimal"
            " comma; add the header line 'onset,offset' or 'onset'",
            path,
            sample[0][0],
        )
    layout = _layout(path, text, sample)
    sheet = _without_asides(Sheet.parse(path, text, layout.delimiter), layout)
    roles = {
        role: n for n, role in enumerate(layout.roles) if role not in ("scene", "source", "id")
    }
    if layout.delimiter == SPACES and layout.roles[-1] == "label":
        sheet = _with_spaced_labels(sheet, roles["label"])
    sheet.require_width(len(layout.roles), f"the layout '{' '.join(layout.roles)}' has")
    if "offset" not in roles:
        for row, label in enumerate(sheet.cells(roles["label"])):
            if "." in label and number(label) is not None:
                raise sheet.error(row, f"an offset, {shown(label)}, in a list of onsets alone")
    return event_rows(sheet, roles, lambda n: sheet.values(n, layout.roles[n], optional=True))


def _spelling(cells: list[str]) -> str:
    return "".join("-" if not cell else "T" if number(cell) is None else "N" for cell in cells[:12])


def _layout(path: Path, text: str, sample: list[tuple[int, str]]) -> _Layout:
    lines = [line for _, line in sample if not line.startswith("# ")]
    if not any(_spelling(re.split(r"[\s,;|]+", line)).count("N") for line in lines):
        lines += re.findall(r"(?m)^.*[\t ,;]\d+(?:[.,]\d+)?[\t ,;].*$", text)[:SAMPLE_ROWS]
    votes: Counter[_Layout] = Counter()
    tabbed = sum("\t" in line for line in lines) * 2 > len(lines)
    for delimiter in ("\t", SPACES) if tabbed else DELIMITERS:
        if delimiter != "\t" and ((tabbed and votes) or not any(delimiter in n for n in lines)):
            continue
        for spelling, count in Counter(_spelling(split_line(n, delimiter)) for n in lines).items():
            for pattern, roles in _LAYOUTS.items():
                if re.fullmatch(pattern, spelling):
                    # Of two readings of the same rows, that with both times is the likelier.
                    votes[_Layout(delimiter, tuple(roles.split()))] += count * (
                        3 if "offset" in roles else 2
                    )
                    break
    if votes:
        return votes.most_common(1)[0][0]
    for delimiter in DELIMITERS:
        rows = [split_line(line, delimiter) for line in lines]
        if all(len(cells) == 1 and has_audio_suffix(cells[0]) for cells in rows):
            return _Layout(delimiter, ("name",) * bool(rows) + ("onset", "offset", "label"))
    raise UnknownFormatError(
        f"no event times in {shown(lines[0])}: expected 'onset offset label', or a table"
        " with a header; weak labels cannot be scored as events",
        path,
        sample[0][0],
    )


def _without_asides(sheet: Sheet, layout: _Layout) -> Sheet:
    """Drop comments, and with a warning the title lines above the first row."""
    keep = np.array([not (c.startswith("# ") or c == "#") for c in sheet.cells(0)], bool)
    times = [n for n, role in enumerate(layout.roles) if role in ("onset", "offset")]
    for row in np.flatnonzero(keep):
        cells = sheet.row(int(row))
        line = " ".join(filter(None, cells))
        set_apart = row + 1 < len(sheet) and sheet.lines[row + 1] > sheet.lines[row] + 1
        alone = line == cells[0]
        if layout.roles[0] == "name" and (
            has_audio_suffix(cells[0]) or (alone and " " not in line)
        ):
            break
        if not (alone or set_apart) or line[:1].isdigit() or line[:1] in "+-.":
            break
        if any(number(cells[n]) is not None for n in times if n < len(cells)):
            break
        keep[row] = False
        message = str(sheet.error(row, f"{shown(line)} is taken for a title, and not read"))
        warnings.warn(message, SedboardWarning, stacklevel=2)
    return sheet.where(keep)


def _with_spaced_labels(sheet: Sheet, label: int) -> Sheet:
    if len(sheet.columns) <= label + 1:
        return sheet
    labels = [" ".join(words).strip() for words in zip(*sheet.columns[label:], strict=True)]
    return Sheet(sheet.path, [*sheet.columns[:label], labels], sheet.lines)
