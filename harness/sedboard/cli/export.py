"""`sedboard export`."""

from pathlib import Path

import click

from sedboard.cli import _options
from sedboard.exporting import export
from sedboard.progress import Progress
from sedboard.registry import Registry
from sedboard.running.corpus import Corpus


@click.command("export")
@click.option("-D", "--dataset", required=True, help="As for `sedboard run`.")
@click.argument("out", type=_options.PATH)
@_options.plugins
def command(dataset: str, out: Path, plugins: tuple[Path, ...]) -> None:
    """Write a dataset's audio and events as files, for a system that runs elsewhere."""
    registry = Registry.discover(plugins)
    registry.warn_of_problems()
    export(Corpus.load(registry.dataset(dataset)), out, Progress())
