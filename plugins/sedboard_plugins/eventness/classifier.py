"""The second stage: names each proposed region and refines its box."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torchvision.ops import box_iou, clip_boxes_to_image, roi_align

from sedboard_plugins.eventness.backbone import STRIDE

_INSIDE = (4, 10)
_ACROSS_END = (2, 10)
_REACH_FRAMES = 25
_MOVE_UNIT = 8
_HIDDEN = 192
_SUREST, _OTHERS, _JITTERED = 8, 14, 6
_SIDE_WEIGHTS = (0.12, 0.02, 0.04, 0.02)
_REFINEMENTS = 2
_NO_MATCH, _FULL_MATCH = 0.35, 0.8


def time_iou(first: Tensor, second: Tensor) -> Tensor:
    """Intersection over union of every pair of boxes, along time alone."""
    flat = [boxes.clone() for boxes in (first, second)]
    for boxes in flat:
        boxes[:, 1], boxes[:, 3] = 0, 1
    overlap: Tensor = box_iou(*flat)
    return overlap


def tidied(boxes: Tensor, features: Tensor) -> Tensor:
    """Boxes that start inside the picture and are at least one unit each way."""
    inside = clip_boxes_to_image(boxes, [side * STRIDE for side in features.shape[2:]])
    return torch.cat([inside[:, :2], torch.maximum(inside[:, 2:], inside[:, :2] + 1)], dim=1)


class Classifier(nn.Module):
    """Class 0 is the background.

    A region's target probability rises with its overlap in time with an event, from 0 at an IoU
    of 0.35 to 1 at 0.8, so that a whole event outranks its parts.
    """

    def __init__(self, channels: int, classes: int) -> None:
        super().__init__()
        inputs = 2 * channels * (_INSIDE[0] + _ACROSS_END[1]) + 3
        self.hidden = nn.Sequential(
            nn.Linear(inputs, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, _HIDDEN), nn.ReLU()
        )
        self.name = nn.Linear(_HIDDEN, classes + 1)
        self.move = nn.Linear(_HIDDEN, 4)

    def forward(self, features: Tensor, regions: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """The class logits of each picture's regions, and how far to move their four sides."""
        boxes = torch.cat(list(regions))
        picture = torch.cat([torch.full_like(r[:, 0], i) for i, r in enumerate(regions)])
        start, low, end, high = boxes.T
        features = features.contiguous()

        def pooled(left: Tensor, right: Tensor, grid: tuple[int, int]) -> Tensor:
            rois = torch.stack([picture, left, low, right, high], dim=1)
            cells: Tensor = roi_align(features, rois, grid, 1 / STRIDE, 1, aligned=True)
            return cells

        inside = pooled(start, end, _INSIDE)
        parts = [inside.mean(dim=3), inside.amax(dim=3)] + [
            pooled(at - _REACH_FRAMES, at + _REACH_FRAMES, _ACROSS_END).mean(dim=2)
            for at in (start, end)
        ]
        shape = torch.stack([(end - start).log(), low / _MOVE_UNIT, high / _MOVE_UNIT], dim=1)
        hidden = self.hidden(torch.cat([*(part.flatten(1) for part in parts), shape], dim=1))
        return self.name(hidden), self.move(hidden) * _MOVE_UNIT

    def loss(
        self,
        features: Tensor,
        proposals: Sequence[Tensor],
        boxes: Sequence[Tensor],
        classes: Sequence[Tensor],
    ) -> Tensor:
        regions, matches = [], []
        for proposed, true, labels in zip(proposals, boxes, classes, strict=True):
            near = true.repeat(_JITTERED, 1)
            spread = (near[:, 2:] - near[:, :2]).repeat(1, 2) * torch.rand_like(near[:, :1]) * 0.3
            near += torch.randn_like(near) * spread
            others = proposed[_SUREST:]
            others = others[torch.randperm(len(others))[:_OTHERS]]
            regions.append(tidied(torch.cat([proposed[:_SUREST], others, near]), features))
            matches.append(_matched(regions[-1], true, labels))
        goal, label, fit = map(torch.cat, zip(*matches, strict=True))
        logits, moves = self(features, regions)
        log_p = logits.log_softmax(dim=1)
        naming = -(fit * log_p.gather(1, label[:, None])[:, 0] + (1 - fit) * log_p[:, 0]).mean()
        wanted = (goal - torch.cat(regions)).clamp(-_REACH_FRAMES, _REACH_FRAMES)[fit > 0]
        miss = nn.functional.smooth_l1_loss(moves[fit > 0], wanted, reduction="none").sum(dim=0)
        total: Tensor = naming + miss @ miss.new_tensor(_SIDE_WEIGHTS) / max(len(wanted), 1)
        return total

    def find(self, features: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
        """Refine the boxes of one picture, then give their probabilities, background left out."""
        for _ in range(_REFINEMENTS):
            boxes = tidied(boxes + self(features, [boxes])[1], features)
        return boxes, self(features, [boxes])[0].softmax(dim=1)[:, 1:]


def _matched(regions: Tensor, true: Tensor, labels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """For each region: the box and class of the nearest event, and how well it fits, 0 to 1."""
    if not len(true):
        nothing = torch.zeros_like(regions[:, 0])
        return regions, nothing.long(), nothing
    in_time, in_area = time_iou(regions, true), box_iou(regions, true)
    nearest = (in_time + in_area).argmax(dim=1, keepdim=True)
    overlap = (in_time * (in_area > 0.1)).gather(1, nearest)[:, 0]
    fit = ((overlap - _NO_MATCH) / (_FULL_MATCH - _NO_MATCH)).clamp(0, 1)
    return true[nearest[:, 0]], labels[nearest[:, 0]] + 1, fit
