"""The named protocols, and their options."""

import warnings
from dataclasses import replace
from typing import Any

from sedboard.errors import InputError, SedboardWarning
from sedboard.scoring.as_sed_eval import SedEvalCollar, SedEvalSegment
from sedboard.scoring.base import Protocol
from sedboard.scoring.intersection import Intersection
from sedboard.scoring.mpauc import PartialAuc
from sedboard.scoring.one_to_one import Collar, Iou
from sedboard.scoring.psds import Psds
from sedboard.scoring.segments import Segment

_PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Collar("saliency-onset", uses_labels=False),
        Collar("saliency-onset-50ms", uses_labels=False, collar_s=0.05),
        Collar("onset"),
        Collar("desed-collar", offset_share=0.2),
        Segment("segment"),
        Intersection("intersection"),
        Iou("iou"),
        Psds("psds1", dtc=0.7, gtc=0.7),
        Psds("psds2", dtc=0.1, gtc=0.1, cttc=0.3, alpha_ct=0.5),
        PartialAuc("maestro-mpauc"),
    )
}
PROTOCOL_NAMES = tuple(_PROTOCOLS)

_RANGES = {
    "collar_s": (0.0, 86_400.0),
    "offset_share": (0.0, 100.0),
    "segment_s": (0.001, 86_400.0),
    "iou": (0.001, 1.0),
    "dtc": (0.001, 1.0),
    "gtc": (0.001, 1.0),
    "cttc": (0.001, 1.0),
    "alpha_ct": (0.0, 100.0),
    "alpha_st": (0.0, 100.0),
    "max_efpr": (0.001, 1e6),
    "max_fpr": (0.001, 1.0),
}
_SED_EVAL: dict[type[Protocol], type[Protocol]] = {Collar: SedEvalCollar, Segment: SedEvalSegment}


def get_protocol(
    name: str,
    *,
    collar_s: float | None = None,
    offset_share: float | None = None,
    segment_s: float | None = None,
    iou: float | None = None,
    as_sed_eval: bool = False,
) -> Protocol:
    """The protocol of this name. Options may also follow the name: "onset:collar_s=0.5"."""
    base, _, written = name.partition(":")
    if base not in _PROTOCOLS:
        raise InputError(f"no protocol is named {base!r}; there are {', '.join(PROTOCOL_NAMES)}")
    protocol = _PROTOCOLS[base]
    given = {"collar_s": collar_s, "offset_share": offset_share, "segment_s": segment_s, "iou": iou}
    asked: dict[str, Any] = dict(part.partition("=")[::2] for part in written.split(",") if part)
    asked |= {key: value for key, value in given.items() if value is not None}
    values: dict[str, Any] = {key: _option(protocol, key, asked[key]) for key in sorted(asked)}
    changed = [f"{key}={v:.15g}" for key, v in values.items() if v != getattr(protocol, key)]
    protocol = replace(protocol, name=f"{base}:{','.join(changed)}".removesuffix(":"), **values)
    if as_sed_eval and type(protocol) in _SED_EVAL:
        return _SED_EVAL[type(protocol)](**vars(protocol))
    if as_sed_eval:
        warnings.warn(f"sed_eval has no {base}, so it is scored as usual", SedboardWarning, 2)
    return protocol


def _option(protocol: Protocol, key: str, given: str | float) -> float:
    known = [option for option in _RANGES if hasattr(protocol, option)]
    if key not in known:
        raise InputError(f"{protocol.name} has no option {key}; it has {', '.join(known)}")
    low, high = _RANGES[key]
    try:
        if low <= float(given) <= high:
            return float(given)
    except ValueError:
        pass
    raise InputError(f"{key} must be a number from {low:g} to {high:g}, not {given!r}")
