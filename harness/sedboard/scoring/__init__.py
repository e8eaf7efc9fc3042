"""Protocols: the rules by which an estimate is compared with a reference."""

from sedboard.scoring.base import CountingProtocol, CurveProtocol, Protocol
from sedboard.scoring.counts import Counts, f1
from sedboard.scoring.protocols import PROTOCOL_NAMES, get_protocol

__all__ = [
    "PROTOCOL_NAMES", "CountingProtocol", "Counts", "CurveProtocol", "Protocol", "f1",
    "get_protocol",
]  # fmt: skip
