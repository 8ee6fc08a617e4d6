"""HDR and wide-gamut colours to SDR, as a 3D look-up table that FFmpeg or Pillow applies.

FFmpeg's scaler can map tones by itself, but it takes seconds to start, and either dims the whole
picture or clips its highlights. PyAV's build has no `zscale`.
"""

from pathlib import Path
from typing import Any

import numpy as np

SRGB, PQ, HLG = 13, 16, 18  # transfer functions, by their numbers in ITU-T H.273
WHITE_NITS = 203  # diffuse white in HDR, from ITU-R BT.2408
HLG_PEAK_NITS, HLG_GAMMA = 1000, 1.2  # the reference display of BT.2100
DISPLAY_GAMMA = 2.4  # of SDR video, from BT.1886
KNEE = 0.8  # of white's light; below it, colours equal those of the same scene in SDR
TABLE_SIDE = 33

# The x and y of red, green and blue: BT.2020 and Display P3, by their numbers in H.273.
WIDE_PRIMARIES = {
    9: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),
    12: ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),
}
SRGB_PRIMARIES = (0.640, 0.330), (0.300, 0.600), (0.150, 0.060)
D65 = 0.3127, 0.3290
BT2020, UNSPECIFIED = 9, 2


def needs_table(transfer: int, primaries: int) -> bool:
    return transfer in (PQ, HLG) or primaries in WIDE_PRIMARIES


def _light(signal: Any, transfer: int) -> Any:
    """Linear light in which white is 1, by the formulas of BT.2100."""
    if transfer == PQ:
        power = signal ** (32 / 2523)
        ratio = np.maximum(power - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * power)
        return 10_000 / WHITE_NITS * ratio ** (8192 / 1305)
    if transfer == HLG:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        scene = np.where(signal <= 0.5, signal**2 / 3, bright)
        # The gamma goes on each channel, as an SDR display's does, and not on the luminance.
        return HLG_PEAK_NITS / WHITE_NITS * scene**HLG_GAMMA
    if transfer == SRGB:
        return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    return signal**DISPLAY_GAMMA


def _to_xyz(primaries: Any) -> Any:
    *columns, white = ([x / y, 1, (1 - x - y) / y] for x, y in (*primaries, D65))
    matrix = np.transpose(columns)
    return matrix * np.linalg.solve(matrix, white)


def _roll_off(light: Any) -> Any:
    """Bends highlights down to white. All channels share one factor, so that hues stay."""
    peak = np.maximum(light.max(-1, keepdims=True), KNEE)
    return light / peak * (KNEE + (1 - KNEE) * np.tanh((peak - KNEE) / (1 - KNEE)))


def to_sdr(signal: Any, transfer: int, primaries: int) -> Any:
    """(..., 3) RGB from 0 to 1, to the same with sRGB's primaries."""
    light = _light(signal, transfer)
    if wide := WIDE_PRIMARIES.get(BT2020 if primaries == UNSPECIFIED else primaries):
        light = light @ np.linalg.solve(_to_xyz(SRGB_PRIMARIES), _to_xyz(wide)).T
    if transfer in (PQ, HLG):
        light = _roll_off(light)
    light = light.clip(0, 1)
    if transfer == SRGB:
        return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return light ** (1 / DISPLAY_GAMMA)


def table(transfer: int, primaries: int) -> Any:
    """`to_sdr` on a grid in which red changes fastest, as both FFmpeg and Pillow expect."""
    grid = np.indices((TABLE_SIDE,) * 3).T.reshape(-1, 3) / (TABLE_SIDE - 1)
    return to_sdr(grid, transfer, primaries)


def write_cube(path: Path, transfer: int, primaries: int) -> None:
    header = f"LUT_3D_SIZE {TABLE_SIDE}"
    np.savetxt(path, table(transfer, primaries), "%.4f", header=header, comments="")
