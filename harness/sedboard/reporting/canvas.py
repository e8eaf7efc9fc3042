"""The look that all plots share. Importing this module imports matplotlib."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from matplotlib import style
from matplotlib.figure import Figure

_STYLE = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "figure.dpi": 110,
    "figure.titlesize": 10,
    "font.size": 9,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "text.parse_math": False,  # a label such as $x$ stays text
}


@contextmanager
def canvas(width_in: float, height_in: float) -> Iterator[Figure]:
    """A figure that needs no display and ignores the user's settings. Save it inside the block."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield Figure(figsize=(width_in, height_in), layout="constrained")


def short(text: str, length: int = 44) -> str:
    """Text on one line, cut in the middle to fit beside a plot."""
    text = " ".join(text.split())
    return text if len(text) <= length else f"{text[: length // 2]}…{text[1 - length // 2 :]}"
