"""Where networks run, and how their weights cross into plain arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import torch
from torch import nn

from sedboard import Weights

Network = TypeVar("Network", bound=nn.Module)


@cache
def device() -> torch.device:
    """CUDA if present, else Apple's MPS, else the processor."""
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


@cache
def fast_dtype() -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively; emulated, it is slower than float32."""
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device().type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def mixed_precision() -> torch.autocast:
    """Run convolutions and matrix products in `fast_dtype`."""
    kind = "cuda" if device().type == "cuda" else "cpu"
    return torch.autocast(kind, torch.bfloat16, enabled=fast_dtype() == torch.bfloat16)


def placed(network: Network) -> Network:
    """Move a network to the device, with the memory layout that convolves fastest."""
    network.to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch, and give the caller's random state back afterwards."""
    with torch.random.fork_rng(range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        yield


def arrays_of(tensors: dict[str, torch.Tensor], prefix: str = "") -> Weights:
    """Contiguous copies of tensors, with `prefix` before each name."""
    return {prefix + name: value.numpy(force=True).copy() for name, value in tensors.items()}


def tensors_of(weights: Weights, prefix: str = "") -> dict[str, torch.Tensor]:
    """The inverse of `arrays_of`: the arrays whose names begin with `prefix`."""
    return {
        name.removeprefix(prefix): torch.tensor(value)
        for name, value in weights.items()
        if name.startswith(prefix)
    }


def restored(network: Network, weights: Weights) -> Network:
    """Load what `loop.train` returned, ready to predict."""
    network.load_state_dict(tensors_of(weights, "network."))
    return placed(network).eval().requires_grad_(False)
