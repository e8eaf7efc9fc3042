"""Two ways to follow the noise power in each band while sounds come and go.

Each takes blocks of positive power, frames x bands in float64, and gives an estimate per frame.
The constants are those of the VOICEBOX toolbox.
"""

import math

import numpy as np

from sedboard import Floats, compiled

_SEARCH_S, _SUB_WINDOWS = 1.536, 8
# Martin's table of M(D), by which the minimum of D values falls short of their mean.
_TABLE_D = np.array([1, 2, 5, 8, 10, 15, 20, 30, 40, 60, 80, 120, 140, 160])
_TABLE_M = (0, 0.26, 0.48, 0.58, 0.61, 0.668, 0.705, 0.762, 0.8, 0.841, 0.865, 0.89, 0.9, 0.91)


class MinimumStatistics:
    """Martin (2001): the minimum of the smoothed power over 1.5 s, corrected for its bias."""

    def __init__(self, first: Floats, hop_s: float) -> None:
        """The state starts from the first frame of the block `first`."""
        self._hop_s, self._frames, self._correction = hop_s, 0, 1.0
        self._sub_frames = max(round(_SEARCH_S / _SUB_WINDOWS / hop_s), 4)
        spans = np.array([self._sub_frames * _SUB_WINDOWS, self._sub_frames])
        self._shortfalls = np.interp(-(spans**-0.5), -(_TABLE_D**-0.5), _TABLE_M)
        power, unset = first[0], np.full(first.shape[1], np.inf)
        self._smoothing = np.stack([power, power, power**2, np.zeros_like(power)])
        self._search = np.stack([power, power, unset, unset, np.zeros_like(power)])
        self._minima = np.stack([unset] * _SUB_WINDOWS)

    def update(self, power: Floats) -> Floats:
        noise = np.empty_like(power)
        self._correction = _track_minima(
            power, self._frames, self._hop_s, self._correction, self._sub_frames,
            self._shortfalls, self._smoothing, self._search, self._minima, noise,
        )  # fmt: skip
        self._frames += len(power)
        return noise


@compiled()
def _track_minima(
    block: Floats,
    done: int,
    hop_s: float,
    correction: float,
    sub_frames: int,
    shortfalls: Floats,
    smoothing: Floats,
    search: Floats,
    minima: Floats,
    estimates: Floats,
) -> float:
    smooth, mean, mean_square, spread = smoothing[0], smoothing[1], smoothing[2], smoothing[3]
    noise, lowest, least, sub_least, dipped = search[0], search[1], search[2], search[3], search[4]
    bands, windows = len(noise), len(minima)
    keep_correction, alpha_max = math.exp(-hop_s / 0.0449), math.exp(-hop_s / 0.392)
    alpha_min, beta_max = math.exp(-hop_s / 0.0133), math.exp(-hop_s / 0.0717)
    for row in range(len(block)):
        power, t = block[row], done + row
        all_smooth = all_power = all_noise = mean_spread = 0.0
        for k in range(bands):
            all_smooth += smooth[k]
            all_power += power[k]
            all_noise += noise[k]
        agreement = max(1 / (1 + (all_smooth / all_power - 1) ** 2), keep_correction)
        correction = keep_correction * correction + (1 - keep_correction) * agreement
        least_alpha = min(alpha_min, (all_smooth / all_noise) ** (-hop_s / 0.064))
        for k in range(bands):
            alpha = max(alpha_max * correction / (1 + (smooth[k] / noise[k] - 1) ** 2), least_alpha)
            smooth[k] = alpha * smooth[k] + (1 - alpha) * power[k]
            beta = min(alpha * alpha, beta_max)
            mean[k] = beta * mean[k] + (1 - beta) * smooth[k]
            mean_square[k] = beta * mean_square[k] + (1 - beta) * smooth[k] ** 2
            variance = (mean_square[k] - mean[k] ** 2) / (2 * noise[k] ** 2)
            spread[k] = max(min(variance, 0.5), 1 / (14 * (t + 1)))
            mean_spread += spread[k] / bands
        margin = 1 + 2.12 * math.sqrt(mean_spread)
        rise = _allowed_rise(mean_spread, sub_frames * hop_s)
        place = t % sub_frames  # 0 ends a sub-window, and 1 begins the next
        for k in range(bands):
            level = margin * smooth[k]
            candidate = level * _bias(spread[k], sub_frames * windows, shortfalls[0])
            lower = candidate < least[k]
            if lower:
                least[k] = candidate
                sub_least[k] = level * _bias(spread[k], sub_frames, shortfalls[1])
            if place > 1:
                dipped[k] += lower
                noise[k] = lowest[k] = min(sub_least[k], lowest[k])
            elif place == 0:
                minima[t // sub_frames % windows, k] = lowest[k] = least[k]
                for window in range(windows):
                    lowest[k] = min(lowest[k], minima[window, k])
                if dipped[k] and not lower and lowest[k] < sub_least[k] < rise * lowest[k]:
                    for window in range(windows):
                        minima[window, k] = lowest[k] = sub_least[k]
                dipped[k], least[k] = 0.0, math.inf
            estimates[row, k] = noise[k]
    return correction


@compiled()
def _bias(spread: float, frames: int, shortfall: float) -> float:
    return 1 + 2 * (frames - 1) * (1 - shortfall) * spread / (1 - 2 * shortfall * spread)


@compiled()
def _allowed_rise(spread: float, seconds: float) -> float:
    db_per_s = 47.0 if spread < 0.03 else 31.4 if spread < 0.05 else 15.7 if spread < 0.06 else 4.1
    return math.exp(db_per_s * seconds * math.log(10.0) / 10)


class PresenceWeighted:
    """Gerkmann and Hendriks (2012): a running mean of the power where no sound seems present."""

    def __init__(self, first: Floats, hop_s: float) -> None:
        """The state starts from the first 64 ms of the block `first`."""
        self._hop_s = hop_s
        self._noise = first[: max(round(0.064 / hop_s), 1)].mean(axis=0) / 2
        self._presence = np.full(first.shape[1], 0.5)

    def update(self, power: Floats) -> Floats:
        noise = np.empty_like(power)
        _track_presence(power, self._hop_s, self._noise, self._presence, noise)
        return noise


@compiled()
def _track_presence(
    block: Floats, hop_s: float, noise: Floats, lasting: Floats, estimates: Floats
) -> None:
    snr = 10**1.5
    keep_noise, keep_presence = math.exp(-hop_s / 0.0717), math.exp(-hop_s / 0.152)
    for t in range(len(block)):
        for k in range(len(noise)):
            presence = 1 / (1 + (1 + snr) * math.exp(-block[t, k] / noise[k] * snr / (1 + snr)))
            lasting[k] = keep_presence * lasting[k] + (1 - keep_presence) * presence
            if lasting[k] > 0.99:
                presence = min(presence, 0.99)
            noise[k] += (1 - keep_noise) * (1 - presence) * (block[t, k] - noise[k])
            estimates[t, k] = noise[k]
