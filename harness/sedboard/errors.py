"""What sedboard raises and warns about."""

from pathlib import Path

from pydantic import ValidationError


class InputError(ValueError):
    """Bad input. The command line prints the message alone and exits with status 2."""

    def __init__(self, cause: str, file: Path | str | None = None, line: int | None = None) -> None:
        place = f"{file}, line {line}" if line is not None else file
        super().__init__(cause if file is None else f"{place}: {cause}")


class DetectorError(RuntimeError):
    """A detector failed. The command line exits with status 1."""


class SedboardWarning(UserWarning):
    """Something that the user should know, and that does not stop the work."""


def describe(error: BaseException) -> str:
    """Put an exception on one line."""
    if isinstance(error, ValidationError):
        return "; ".join(
            f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".removeprefix(": ")
            for fault in error.errors()
        )
    text = " ".join(str(error).split())
    if isinstance(error, InputError | DetectorError):
        return text
    return f"{type(error).__name__}: {text}".removesuffix(": ")
