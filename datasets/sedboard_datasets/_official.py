"""What the loaders of published datasets share: finding their parts, and titling a copy."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from sedboard import AudioFile, Clip, Dataset, Events, InputError, Split
from sedboard.folder import is_verified, left_out, warn_unannotated
from sedboard.formats import (
    annotation_files,
    audio_files,
    pair_names,
    read_annotations,
    recording_stem,
)

SEARCH_DEPTH = 3


class OfficialDataset(Dataset):
    """A dataset in its publisher's layout, with audio in any format."""

    sizes: ClassVar[Mapping[Split, int]] = {}
    """The number of clips in each split of the release."""

    def caveats(self, splits: Mapping[Split, Sequence[Clip]]) -> Sequence[str]:
        files = [
            clip.audio.path
            for clips in splits.values()
            for clip in clips
            if isinstance(clip.audio, AudioFile)
        ]
        caveats = []
        if any(file.suffix.lower() != ".wav" for file in files):
            caveats.append("rebuilt or re-encoded audio")
        for split, size in self.sizes.items():
            if (count := len(splits.get(split, ()))) < size:
                caveats.append(f"partial: {f'{count} of {size}' if count else 'no'} {split} clips")
        if not is_verified(self):
            caveats.append("unverified copy")
        folders = sorted({file.parent for file in files})
        return caveats + left_out((f for folder in folders for f in audio_files(folder)), splits)

    def find(self, pattern: str) -> Path | None:
        """The shallowest match in `root`, which may be the part itself or lie a little above it."""
        if not self.root.is_dir():
            raise InputError(self.unavailable() or "no such folder", self.root)
        if self.root.absolute().match(pattern):
            return self.root
        for depth in range(SEARCH_DEPTH + 1):
            for found in sorted(self.root.glob("*/" * depth + pattern)):
                if "__MACOSX" not in found.parts:
                    return found
        return None

    def require(
        self, splits: Mapping[Split, Sequence[Clip]], expected: str
    ) -> dict[Split, Sequence[Clip]]:
        """The splits that have clips. A folder with none is not this dataset."""
        if not any(splits.values()):
            raise InputError(f"not the layout of {self.name}: expected {expected}", self.root)
        return {split: clips for split, clips in splits.items() if clips}


def events_by_stem(folder: Path, suffix: str) -> dict[str, Events]:
    """The events in a folder that has one file per recording."""
    found = {}
    for file in annotation_files(folder):
        if file.suffix == suffix and file.parent == folder:
            clips = read_annotations(file).clips
            if len(clips) != 1:
                raise InputError(f"describes {len(clips)} recordings, not one", file)
            (found[file.stem],) = clips.values()
    return found


def with_audio(
    annotated: Mapping[str, Events], folder: Path
) -> Iterator[tuple[str, AudioFile, Events]]:
    """Pair each name with its audio by stem, even if that is missing. Name any audio left over."""
    files = {file.relative_to(folder).as_posix(): file for file in audio_files(folder)}
    pairs = pair_names(files, annotated)
    warn_unannotated(folder, sorted(files.keys() - set(pairs.values())))
    for name, events in annotated.items():
        file = files[pairs[name]] if name in pairs else folder / f"{recording_stem(name)}.wav"
        yield recording_stem(name), AudioFile(file), events
