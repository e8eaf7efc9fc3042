"""DCASE 2016 Task 2: synthetic office scenes, and the isolated events that train a model.

The dev scenes are mixed from the training events, so a model trained on those has heard them.
Scenes that differ only in event-to-background ratio share a layout, and so a group.
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from sedboard import AudioFile, Clip, Dataset, Download, Events, InputError, Split, hookimpl
from sedboard.formats import audio_files
from sedboard_datasets._official import OfficialDataset, events_by_stem, with_audio

_SCENE = re.compile(r"(?P<set>.+)_ebr_(?P<ebr>-?\d+)_(?P<layout>nec_\d+_poly_(?P<poly>[01]))")
_ARCHIVE = "https://archive.org/download/{0}/{0}.zip"


class Dcase2016Task2(OfficialDataset):
    """Office sounds mixed into 2-minute scenes at -6, 0 and 6 dB, with and without overlaps."""

    name = "dcase2016-task2"
    title = "DCASE 2016 Task 2"
    protocols = ("saliency-onset", "onset")
    licence = "CC BY 3.0"
    citation = "Grégoire Lafay, IRCCYN: DCASE 2016 Task 2, sound event detection in synthetic audio"
    downloads = (
        Download(
            _ARCHIVE.format("dcase2016_task2_train_dev"), "md5:4e1b5e8887159193e8624dec801eb9e7"
        ),
        Download(
            _ARCHIVE.format("dcase2016_task2_test_public"), "md5:ac98768b39a08fc0c6c2ddd15a981dd7"
        ),
    )
    class_groups: ClassVar[Mapping[str, Sequence[str]]] = {
        "human": ("clearthroat", "cough", "laughter", "speech"),
        "other": ("doorslam", "drawer", "keyboard", "keys", "knock", "pageturn", "phone"),
    }
    sizes: ClassVar[Mapping[Split, int]] = {"train": 220, "dev": 18, "test": 54}

    def splits(self) -> Mapping[Split, Sequence[Clip]]:
        folder = self.find("dcase2016_task2_train")
        train = [self._isolated(file) for file in audio_files(folder)] if folder else []
        heard = frozenset(source for clip in train for source in clip.sources)
        return self.require(
            {
                "train": train,
                "dev": self._scenes("dcase2016_task2_dev", heard),
                "test": self._scenes("dcase2016_task2_test_public", frozenset()),
            },
            "dcase2016_task2_dev or dcase2016_task2_test_public, with sound/ and annotation/",
        )

    def _isolated(self, file: Path) -> Clip:
        """A training clip is one event from end to end. The scenes call `keysDrop` `keys`."""
        label = file.stem.rstrip("0123456789").replace("keysDrop", "keys")
        audio = AudioFile(file)
        events = Events([0.0], [audio.duration], [label])
        return Clip(file.stem, audio, events, sources=frozenset({f"{self.name}/{file.stem}"}))

    def _scenes(self, part: str, sources: frozenset[str]) -> list[Clip]:
        if (folder := self.find(part)) is None:
            return []
        clips = []
        annotated = events_by_stem(folder / "annotation", ".txt")
        for stem, audio, events in with_audio(annotated, folder / "sound"):
            if (scene := _SCENE.fullmatch(stem)) is None:
                cause = "not named as a scene is, such as dev_1_ebr_-6_nec_1_poly_0"
                raise InputError(cause, folder / "annotation" / f"{stem}.txt")
            conditions: dict[str, int | str] = {
                "ebr": int(scene["ebr"]),
                "polyphony": "polyphonic" if scene["poly"] == "1" else "monophonic",
            }
            group = f"{scene['set']}_{scene['layout']}"
            clips.append(Clip(stem, audio, events, group, conditions, sources))
        return clips


@hookimpl
def sedboard_datasets() -> Sequence[type[Dataset]]:
    return [Dcase2016Task2]
