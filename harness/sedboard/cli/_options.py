"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(path_type=Path)

plugins = click.option(
    "--plugin", "plugins", type=PATH, multiple=True, metavar="FILE.py", help="Load this plugin too."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, and nothing else.")


def bench(command: F) -> F:
    """The arguments of `Bench.of`."""
    for option in (
        click.option(
            "--timeout",
            "timeout_s",
            type=float,
            default=60,
            show_default=True,
            help="Seconds that a detector may take on a clip, on top of twice the clip's length.",
        ),
        click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
        click.option("-j", "--jobs", type=int, help="Cores to use.  [default: all]"),
        plugins,
    ):
        command = option(command)
    return command
