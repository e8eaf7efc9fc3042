"""The base of every mixed dataset."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import Field

from sedboard import Clip, Dataset, Split
from sedboard_datasets.mixing.pools import SPLITS, Pools, folder_backgrounds, made_backgrounds
from sedboard_datasets.mixing.recipe import Recipe, mix

MAX_SCENES = 200_000
SceneCount = Annotated[int, Field(ge=0, le=MAX_SCENES)]


class MixedDataset(Dataset):
    """Scenes mixed from isolated events. A subclass gives the recipe and the events."""

    protocols: ClassVar[Sequence[str]] = ("saliency-onset", "onset")

    events: Path | None = None
    """The folder of isolated events. `path` means the same."""
    backgrounds: Path | None = None
    """A folder of backgrounds. With none, they are made in code."""
    train_clips: SceneCount = 300
    dev_clips: SceneCount = 60
    test_clips: SceneCount = 120
    seed: int = 0

    @abstractmethod
    def recipe(self) -> Recipe:
        """What a scene holds."""

    @abstractmethod
    def event_pools(self) -> Pools:
        """The isolated events of each split."""

    @property
    def root(self) -> Path:
        return self.events or super().root

    def splits(self) -> Mapping[Split, Sequence[Clip]]:
        events = self.event_pools()
        beds = folder_backgrounds(self.backgrounds) if self.backgrounds else made_backgrounds()
        counts = zip(SPLITS, (self.train_clips, self.dev_clips, self.test_clips), strict=True)
        return {
            split: mix(self.recipe(), events[split], beds[split], count, name=split, seed=self.seed)
            for split, count in counts
            if count
        }

    def caveats(self, splits: Mapping[Split, Sequence[Clip]]) -> Sequence[str]:
        return ["synthetic"]
