"""A report, in no format yet. It holds plain text only; each writer does its own escaping."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from sedboard.reporting.charts import Chart

UNDEFINED = "undefined"
NOTHING = "\N{EN DASH}"

Value = str | int | float | None
_CONTROL = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


def one_line(text: str) -> str:
    """Text without line breaks, or characters that steer a terminal."""
    return _CONTROL.sub(" ", text)


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Link:
    """A link to the page in a folder, or to a file. Targets are made of slugs."""

    text: str
    target: str
    is_page: bool = False


Span = str | Code | Link


@dataclass(slots=True)
class Cell:
    """What a reader sees, and what a CSV file gets: a value for each suffix to the heading."""

    shown: Span
    values: Mapping[str, Value]

    @property
    def text(self) -> str:
        return self.shown if isinstance(self.shown, str) else self.shown.text


def text(words: str) -> Cell:
    return Cell(words, {"": words})


def finite(value: float | None) -> float | None:
    return None if value is None or math.isnan(value) else float(value)


def number(value: float | None, form: str = "z.3f") -> Cell:
    known = value if isinstance(value, int) else finite(value)
    return Cell(UNDEFINED if known is None else format(known, form), {"": known})


def blank() -> Cell:
    """A cell to which the column does not apply."""
    return Cell(NOTHING, {"": ""})


def interval(value: float, low: float, high: float) -> Cell:
    shown = number(value).text + ("" if math.isnan(low) else f" ({low:z.3f} to {high:z.3f})")
    return Cell(shown, {"": finite(value), " low": finite(low), " high": finite(high)})


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@dataclass(frozen=True)
class Table:
    name: str
    """Of its CSV file."""
    caption: str
    """Says what it shows and on which data, for where it stands alone."""
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    width: int | None = None
    """How many columns the pages show. The CSV file has all."""
    context: Mapping[str, str] = field(default_factory=dict)
    """Columns of one value that lead in the CSV file."""

    @property
    def shown_headings(self) -> Sequence[str]:
        return self.headings[: self.width]

    @property
    def shown_rows(self) -> list[Sequence[Cell]]:
        return [row[: self.width] for row in self.rows]

    @property
    def numeric(self) -> list[bool]:
        """Which of the shown columns are set to the right."""
        return [
            any(not isinstance(row[column].values[""], str) for row in self.rows)
            for column in range(len(self.shown_headings))
        ]

    @property
    def file(self) -> str:
        return f"tables/{self.name}.csv"


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


class Paragraph:
    """It must open with our own words, which no format takes for a list or a quotation."""

    def __init__(self, *spans: Span) -> None:
        self.spans = spans


@dataclass(frozen=True)
class Figure:
    name: str
    chart: Chart

    @property
    def file(self) -> str:
        return f"plots/{self.name}.png"

    @property
    def title(self) -> str:
        return self.chart.title


@dataclass(frozen=True)
class Picture:
    """A figure of another page, shown again."""

    file: str
    title: str


@dataclass(frozen=True)
class Fold:
    """Blocks that the reader opens."""

    summary: str
    blocks: "Sequence[Block]"


Block = Heading | Paragraph | Table | Figure | Picture | Fold


@dataclass(frozen=True)
class Page:
    folder: PurePosixPath
    title: str
    blocks: Sequence[Block]
    exported: Sequence[Table]
    """The tables that also go to CSV and LaTeX files beside it."""


def tables_in(blocks: Sequence[Block]) -> list[Table]:
    return [block for block in unfolded(blocks) if isinstance(block, Table)]


def unfolded(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from unfolded(block.blocks) if isinstance(block, Fold) else [block]
