"""Keeps a folder's generated files current, and leaves every other file alone.

`generated.txt` lists them. All but CSV files, which cannot hold a comment, also carry `MARKER`.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from sedboard.errors import InputError
from sedboard.locations import write_atomically
from sedboard.reporting.document import MARKER

LIST_FILE = "generated.txt"


def head(path: Path) -> bytes:
    """The start of a file, where its marker is; empty if there is no such file."""
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(512)


def listed(out: Path) -> set[str]:
    """The files that the list names, as far as they lie inside the folder."""
    if MARKER.encode() not in head(out / LIST_FILE):
        return set()
    names = (out / LIST_FILE).read_text("utf-8", "replace").splitlines()[1:]
    return {name for name in names if name.isprintable() and _inside(out, name)}


def _inside(out: Path, name: str) -> bool:
    return out.resolve() in (out / name).resolve().parents


def is_generated(out: Path, name: str, known: set[str]) -> bool:
    path = PurePosixPath(name)
    if path.suffix == ".csv":
        return path.parent.name == "tables" and name in known
    return MARKER.encode() in head(out / name)


def refuse_foreign(out: Path, names: Iterable[str]) -> None:
    """Raise InputError if writing these would overwrite a file that someone else made."""
    if out.exists() and not out.is_dir():
        raise InputError("a leaderboard needs a folder, and this is a file", out)
    known = listed(out)
    for name in names:
        if not _inside(out, name):
            raise InputError(f"it is a link that leads out of {out}", out / name)
        if (out / name).exists() and not is_generated(out, name, known):
            cause = "sedboard did not write this file and will not overwrite it"
            raise InputError(f"{cause}; move it, or choose another folder with --out", out / name)


def synchronise(out: Path, files: Mapping[str, bytes | None]) -> None:
    """Write what has changed and remove what is stale. None stands for a file that is current."""
    changed = {
        name: content
        for name, content in files.items()
        if content is not None and not _holds(out / name, content)
    }
    refuse_foreign(out, [LIST_FILE, *changed])
    known = listed(out)
    for name in sorted(known - set(files)):
        if is_generated(out, name, known):
            (out / name).unlink(missing_ok=True)
            for folder in PurePosixPath(name).parents[:-1]:
                with suppress(OSError):
                    (out / folder).rmdir()
    if known != set(files):
        write_atomically(out / LIST_FILE, "\n".join([f"# {MARKER}", *sorted(files), ""]).encode())
    for name, content in changed.items():
        write_atomically(out / name, content)


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content
