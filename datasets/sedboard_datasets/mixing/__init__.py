"""A seeded scene mixer: isolated events laid over backgrounds, rendered on demand."""

from sedboard_datasets.mixing.dataset import MixedDataset
from sedboard_datasets.mixing.recipe import Recipe, mix
from sedboard_datasets.mixing.sources import SAMPLE_RATE, Source

__all__ = ["SAMPLE_RATE", "MixedDataset", "Recipe", "Source", "mix"]
