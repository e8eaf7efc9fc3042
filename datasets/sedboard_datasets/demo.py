"""Scenes made wholly in code, so that the board runs with nothing to download."""

from collections.abc import Sequence

from sedboard import Dataset, InputError, hookimpl
from sedboard_datasets.mixing import MixedDataset, Recipe, Source
from sedboard_datasets.mixing.dataset import SceneCount
from sedboard_datasets.mixing.pools import Pools, deal
from sedboard_datasets.mixing.voices import VOICES, Voice

_DRAWS = 20


class Demo(MixedDataset):
    """Bells, chirps, hisses, horns and knocks over noise that swells, drifts and patters."""

    name = "demo"
    title = "Demo"
    licence = "the same as sedboard"

    train_clips: SceneCount = 60
    dev_clips: SceneCount = 12
    test_clips: SceneCount = 12

    def recipe(self) -> Recipe:
        return Recipe(
            10, (4, 7), overlap_share=0.5, ebr_levels_db=(-9, -3, 3), same_class_overlaps=False
        )

    def event_pools(self) -> Pools:
        if self.events or self.path:
            raise InputError("demo makes its own events; mix yours with -D synthesis:events=FOLDER")
        return deal(
            Source(Voice(label, seed), f"demo/{label}-{seed}", label)
            for label in VOICES
            for seed in range(_DRAWS)
        )


@hookimpl
def sedboard_datasets() -> Sequence[type[Dataset]]:
    return [Demo]
