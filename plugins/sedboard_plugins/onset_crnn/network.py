"""The network and its input."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from sedboard_plugins.learning.device import device, mixed_precision
from sedboard_plugins.learning.mel import Mel
from sedboard_plugins.learning.scene import Scene

STEP = 2
"""Frames per output step."""
ONSET_SPREAD = 1.0
"""The standard deviation, in steps, of the bump that marks an onset."""

_BANDS = 64
_WIDTH = 128
_PRIOR_LOGIT = -3.0


def front_end(hop: int) -> Mel:
    window = min(2 * hop, 1024)
    return Mel(rate=32_000, fft=1024, window=window, hop=hop, bands=_BANDS)


class Logits(NamedTuple):
    """Scenes x steps, and for the last two x classes."""

    onset: Tensor
    class_at_onset: Tensor
    activity: Tensor


def _layer(inputs: int, outputs: int, stride: tuple[int, int]) -> list[nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
    return [convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]


class Network(nn.Module):
    """Convolutions over time x bands, then a bidirectional LSTM with a bypass."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(
            *_layer(2, 16, (1, 2)),
            *_layer(16, 32, (STEP, 2)),
            *_layer(32, 32, (1, 1)),
            *_layer(32, 64, (1, 2)),
            *_layer(64, 64, (1, 2)),
            nn.Dropout2d(0.1),
            nn.Conv2d(64, _WIDTH, (1, _BANDS // 16), bias=False),
            nn.BatchNorm2d(_WIDTH),
            nn.ReLU(inplace=True),
        )
        self.memory = nn.LSTM(_WIDTH, _WIDTH // 2, batch_first=True, bidirectional=True)
        self.outputs = nn.Linear(2 * _WIDTH, 1 + 2 * classes)
        nn.init.constant_(self.outputs.bias, _PRIOR_LOGIT)

    def forward(self, scenes: Sequence[Scene]) -> Logits:
        power = torch.from_numpy(np.stack([scene.power for scene in scenes])).to(device())
        floor = torch.from_numpy(np.stack([scene.floor[None] for scene in scenes])).to(device())
        excess = (power - 2 * floor).clamp(min=0) / floor.mean(dim=2, keepdim=True)
        views = [(power / floor).log() / 2, (10 * excess).log1p() / 2]
        with mixed_precision():
            local = self.convolutions(torch.stack(views, dim=3).permute(0, 3, 1, 2))
            local = local[..., 0].transpose(1, 2)
            features = torch.cat([local, self.memory(local)[0]], dim=2)
        logits = self.outputs(features.float())
        return Logits(logits[..., 0], *logits[..., 1:].chunk(2, dim=2))
