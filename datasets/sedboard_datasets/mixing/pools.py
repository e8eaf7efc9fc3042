"""Sharing sources out among the splits, so that no recording is in two."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from sedboard import AUDIO_SUFFIXES, AudioFile, InputError, Split
from sedboard_datasets.mixing.ambience import KINDS, Ambience
from sedboard_datasets.mixing.sources import Source, fingerprint

SPLITS: tuple[Split, ...] = ("train", "dev", "test")
Pools = dict[Split, list[Source]]

THREE_ONE_ONE: tuple[Split, ...] = ("train", "test", "dev", "train", "train")
_NAMED_BACKGROUNDS: dict[str, Split] = {
    "boat": "dev", "wind": "dev", "city": "test", "rain": "test", "train": "test",
}  # fmt: skip


def audio_files(folder: Path) -> list[Path]:
    """The audio in and below a folder, hidden files aside, in the same order on every system."""
    if not folder.is_dir():
        raise InputError("no such folder", folder)
    found = [path for path in folder.rglob("*") if path.suffix.lower() in AUDIO_SUFFIXES]
    visible = [p for p in found if not any(s.startswith(".") for s in p.relative_to(folder).parts)]
    return sorted(visible, key=lambda path: path.parts)


def own_source(path: Path, label: str = "") -> Source:
    """A file that belongs to no named dataset. It is known by its content."""
    sound = AudioFile(path)
    return Source(sound, f"file/{sound.digest[:16]}", label)


def deal(sources: Iterable[Source], turns: Sequence[Split] = THREE_ONE_ONE) -> Pools:
    """Deal each class's recordings to the splits in turn, in an order that their ids fix."""
    sources = list(sources)
    origins: dict[str, set[str]] = defaultdict(set)
    for source in sources:
        origins[source.label].add(source.origin)
    home: dict[str, Split] = {}
    for label in sorted(origins):
        for turn, origin in enumerate(sorted(origins[label] - home.keys(), key=fingerprint)):
            home[origin] = turns[turn % len(turns)]
    return {split: [s for s in sources if home[s.origin] == split] for split in SPLITS}


def made_backgrounds() -> Pools:
    """Two backgrounds of each kind for each split."""
    pools: Pools = {split: [] for split in SPLITS}
    for seed in range(2 * len(KINDS) * len(SPLITS)):
        sound = Ambience(KINDS[seed % len(KINDS)], seed)
        pools[SPLITS[seed % len(SPLITS)]].append(Source(sound, f"ambience/{seed}"))
    return pools


def folder_backgrounds(folder: Path) -> Pools:
    """A folder's backgrounds, dealt 3:1:1.

    The ambient loops of the published tables keep their fixed places: boat and wind in dev;
    city, rain and train in test.
    """
    sources = {path: own_source(path) for path in audio_files(folder)}
    if len(sources) < len(SPLITS):
        cause = f"holds {len(sources)} audio files; it needs three, so that each split has its own"
        raise InputError(cause, folder)
    if not {path.stem for path in sources} > _NAMED_BACKGROUNDS.keys():
        return deal(sources.values())
    home = {s.origin: _NAMED_BACKGROUNDS.get(path.stem, "train") for path, s in sources.items()}
    return {split: [s for s in sources.values() if home[s.origin] == split] for split in SPLITS}
