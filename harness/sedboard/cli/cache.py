"""`sedboard cache`."""

import click
from tabulate import tabulate

from sedboard.locations import cache_dir
from sedboard.running.cache import Cache


@click.command("cache")
@click.argument("action", type=click.Choice(["show", "clear"]), default="show")
@click.option("-d", "--detector", help="Only this detector's entries.")
def command(action: str, detector: str | None) -> None:
    """Show or clear the cached outputs, models and results."""
    cache = Cache(cache_dir())
    rows = [row for row in cache.usage() if detector in (None, row["detector"])]
    size = f"{sum(row['MB'] for row in rows):.1f} MB"
    if action == "clear":
        cache.clear(detector)
        click.echo(f"Cleared {size} from {cache.root}")
    else:
        click.echo(f"{tabulate(rows, 'keys', floatfmt='.1f')}\n{size} in {cache.root}".strip())
