"""Lists without a header, as sed_eval and onset detectors have them.

A row is `[file [scene]] onset [offset] [label]`, or a file alone if it has no events. The layout
is that which most of the first rows have, and every row must keep to it.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sedboard.errors import InputError
from sedboard.formats.annotations import Rows
from sedboard.formats.columns import event_rows
from sedboard.formats.names import has_audio_suffix
from sedboard.formats.numbers import number
from sedboard.formats.sheet import DELIMITERS, SPACES, Sheet, first_rows, split_line
from sedboard.formats.text import UnknownFormatError, shown

SAMPLE_ROWS = 20

# A row is spelt with N for a number, F for an audio file, T for other text and - for an empty
# cell. The first fit wins. Text before the times alone could be a label as well as a name.
_LAYOUTS = {
    r"NNNT": "name onset offset label",
    r"NN[TN]N": "onset offset label score",
    r"NN(?:[TFN]?|T.+)": "onset offset label",
    r"[TF]NN[TN]N": "name onset offset label score",
    r"FNN.*|TNN.+": "name onset offset label",
    r"[TFN][T-]NN.*": "name scene onset offset label source id",
    r"N(?:T[TN]*)?": "onset label",
    r"FNT?": "name onset label",
}
_TIME = re.compile(r"[\t ,;]\d++(?:[.,]\d++)?[\t ,;]")
_ALL_WHOLE_PAIRS = re.compile(r"(?:\s*+\d++,\d++ *+(?:\n|\Z))++\s*+")


class _Layout(NamedTuple):
    delimiter: str
    roles: tuple[str, ...]


def read(path: Path, text: str) -> Rows:
    """Read a list of events, of onsets, or of recordings that have neither."""
    sample = first_rows(text, SAMPLE_ROWS)
    if sample and _ALL_WHOLE_PAIRS.fullmatch(text):
        raise InputError(
            f"{shown(sample[0][1])} may be an onset and an offset, or one time with a decimal"
            " comma; add the header line 'onset,offset' or 'onset'",
            path,
            sample[0][0],
        )
    layout = _layout(path, text, sample)
    sheet = without_titles(Sheet.parse(path, text, layout.delimiter), layout.roles)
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


def _letter(cell: str) -> str:
    if number(cell) is not None:
        return "N"
    return "-" if not cell else "F" if has_audio_suffix(cell) else "T"


def _spelling(line: str, delimiter: str) -> str:
    return "".join(map(_letter, split_line(line, delimiter)[:12]))


def _layout(path: Path, text: str, sample: list[tuple[int, str]]) -> _Layout:
    lines = [line for _, line in sample]
    if not any(map(_TIME.search, lines)):  # The first recordings may all be without events.
        lines += islice(filter(_TIME.search, text.split("\n")), SAMPLE_ROWS)
    votes: Counter[_Layout] = Counter()
    tabbed = sum("\t" in line for line in lines) * 2 > len(lines)
    for delimiter in ("\t", SPACES) if tabbed else DELIMITERS:
        if delimiter != "\t" and ((tabbed and votes) or not any(delimiter in n for n in lines)):
            continue
        for spelling, count in Counter(_spelling(n, delimiter) for n in lines).items():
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
        if all(_spelling(line, delimiter) == "F" for line in lines):
            return _Layout(delimiter, ("name",) * bool(lines) + ("onset", "offset", "label"))
    raise UnknownFormatError(
        f"cannot tell the times in {shown(lines[0])}: write 'onset offset label', or add a header"
        " that names the columns. Weak labels, which have no times, cannot be scored as events",
        path,
        sample[0][0],
    )


def without_titles(sheet: Sheet, roles: Sequence[str]) -> Sheet:
    """Drop, with a warning, the lines above the first row that can only be titles."""
    keep = np.ones(len(sheet), bool)
    times = [n for n, role in enumerate(roles) if role in ("onset", "offset")]
    for row in range(min(len(sheet) - 1, SAMPLE_ROWS)):
        cells = sheet.row(row)
        line = " ".join(filter(None, cells))
        alone = line == cells[0]
        set_apart = sheet.lines[row + 1] > sheet.lines[row] + 1
        named = roles[0] == "name" and (has_audio_suffix(cells[0]) or (alone and " " not in line))
        timed = any(number(cells[n]) is not None for n in times if n < len(cells))
        if named or timed or not (alone or set_apart) or not line[:1].isalpha():
            break
        keep[row] = False
        sheet.warn(row, f"{shown(line)} is taken for a title, and not read")
    return sheet.where(keep)


def _with_spaced_labels(sheet: Sheet, label: int) -> Sheet:
    if len(sheet.columns) <= label + 1:
        return sheet
    labels = [" ".join(words).strip() for words in zip(*sheet.columns[label:], strict=True)]
    return Sheet(sheet.path, [*sheet.columns[:label], labels], sheet.lines)
