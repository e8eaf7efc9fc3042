"""What a result records about the machine and the software that made it."""

import platform
import re
import sys
from functools import cache
from pathlib import Path

from sedboard.running.identity import library_version


@cache
def processor() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return name[1].strip() if name else platform.processor() or platform.machine()


def training_hardware() -> str:
    """The processor, with the threads and the accelerator that torch used, if it was loaded."""
    if (torch := sys.modules.get("torch")) is None:
        return processor()
    if torch.cuda.is_initialized():
        return f"{torch.cuda.get_device_name()}, {processor()}"
    if torch.backends.mps.is_available():
        return f"MPS, {processor()}"
    threads = torch.get_num_threads()
    return f"{processor()}, {threads} thread{'s' * (threads > 1)}"


def versions(detector: type) -> dict[str, str]:
    own = detector.__module__.partition(".")[0]
    names = ("sedboard", own, "numpy", "scipy", "librosa", *getattr(detector, "requires", ()))
    found = {name: version for name in names if (version := library_version(name))}
    return {"python": platform.python_version()} | found
