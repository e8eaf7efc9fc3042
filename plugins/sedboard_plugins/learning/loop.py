"""The training loop: seeded, validated, resumable."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from torch import nn

from sedboard import DetectorError, Training, Weights
from sedboard_plugins.learning.device import arrays_of, seeded, tensors_of
from sedboard_plugins.learning.progress import Stage

Batch = TypeVar("Batch")

_WARM_UP_SHARE = 0.05
_MAX_GRADIENT_NORM = 5.0


@dataclass(frozen=True)
class Schedule:
    """A round ends with validation and a checkpoint.

    The weights kept are those that validate best from round `judged_from` on, or the last if
    there is nothing to validate on. Training stops `patience` rounds after the best.
    With `anneal`, gradients are clipped and the rate warms up, then falls along a cosine.
    """

    rounds: int
    steps_per_round: int
    learning_rate: float
    judged_from: int
    patience: float = math.inf
    weight_decay: float = 0.0
    anneal: bool = True

    def rate(self, share: float) -> float:
        if not self.anneal:
            return self.learning_rate
        return self.learning_rate * min(share / _WARM_UP_SHARE, 0.5 + math.cos(math.pi * share) / 2)


def _moments(saved: Weights, index: int, parameter: torch.Tensor) -> dict[str, torch.Tensor]:
    """Adam's state for one parameter. The fused update needs it in the same memory layout."""
    return {
        name: value if name == "step" else torch.empty_like(parameter).copy_(value)
        for name, value in tensors_of(saved, f"adam.{index}.").items()
    }


def train(
    network: nn.Module,
    batches: Callable[[np.random.Generator, int], Iterable[Batch]],
    loss: Callable[[Batch], torch.Tensor],
    validate: Callable[[], float] | None,
    *,
    schedule: Schedule,
    training: Training,
    stage: Stage,
    seed: int,
) -> Weights:
    """Minimise `loss` with AdamW over `batches(rng, count)`. Lower is better from `validate`.

    Each round draws its random numbers from (seed, round) alone, so a run that resumes from a
    checkpoint ends with the same weights as one that was never stopped.
    """
    optimizer = torch.optim.AdamW(
        network.parameters(), weight_decay=schedule.weight_decay, fused=True
    )
    done, best_round, best_error, best = 0, 0, math.inf, {}
    if saved := training.checkpoint:
        done, best_round = map(int, saved["rounds"])
        best_error = saved["best_error"].item()
        best = {name: value for name, value in saved.items() if name.startswith("network.")}
        network.load_state_dict(tensors_of(saved, "latest."))
        moments = {i: _moments(saved, i, values) for i, values in enumerate(network.parameters())}
        optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})

    validated = ""
    while done < schedule.rounds and done - best_round < schedule.patience:
        rng = np.random.default_rng([seed, done])
        network.train()
        with seeded(int(rng.integers(1 << 62))):
            for step, batch in enumerate(batches(rng, schedule.steps_per_round)):
                share = (done + (step + 0.5) / schedule.steps_per_round) / schedule.rounds
                optimizer.param_groups[0]["lr"] = schedule.rate(share)
                optimizer.zero_grad()
                (value := loss(batch)).backward()
                if schedule.anneal:
                    nn.utils.clip_grad_norm_(network.parameters(), _MAX_GRADIENT_NORM)
                optimizer.step()
                stage.report(share, f"round {done + 1} of {schedule.rounds}{validated}")
        if not value.isfinite():
            raise DetectorError("training diverged: lower learning_rate")
        done += 1

        error = math.inf
        if validate is not None:
            network.eval()
            with torch.no_grad(), seeded(seed):
                error = validate()
            validated = f", validation error {error:.4f}"
        if validate is None or done <= schedule.judged_from or error < best_error:
            best_round, best_error = done, error
            best = arrays_of(network.state_dict(), "network.")

        state = best | arrays_of(network.state_dict(), "latest.")
        for i, moment in optimizer.state_dict()["state"].items():
            state |= arrays_of(moment, f"adam.{i}.")
        state |= {"rounds": np.array([done, best_round]), "best_error": np.array([best_error])}
        training.save_checkpoint(state)
    return best
