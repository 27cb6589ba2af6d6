"""Build ICC profiles from the other color descriptions that files use: ITU-T H.273 code points, and gAMA with cHRM."""

from collections.abc import Sequence

import imagecodecs
import numpy as np

from imgquant.color import SRGB_TO_LINEAR
from imgquant.errors import InputError

UNSPECIFIED_CODE_POINT = 2
# The x and y of white, red, green and blue, in the order of PNG's cHRM chunk.
SRGB_CHROMATICITIES = (0.3127, 0.3290, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
CHROMATICITIES_BY_CODE_POINT = frozendict(
    {
        1: SRGB_CHROMATICITIES,
        UNSPECIFIED_CODE_POINT: SRGB_CHROMATICITIES,
        5: (0.3127, 0.3290, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06),  # BT.601, 625 lines
        6: (0.3127, 0.3290, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07),  # BT.601, 525 lines
        9: (0.3127, 0.3290, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),  # BT.2020
        11: (0.314, 0.351, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),  # DCI-P3
        12: (0.3127, 0.3290, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),  # Display P3
    }
)
# None is the sRGB curve, which browsers also use for the video curves 1, 6, 14 and 15.
EXPONENTS_BY_CODE_POINT = frozendict({1: None, 2: None, 4: 2.2, 5: 2.8, 6: None, 8: 1.0, 13: None, 14: None, 15: None})
HDR_TRANSFER_CODE_POINTS = (16, 18)  # PQ and HLG.
SRGB_FILE_GAMMA = 0.45455  # The gAMA value that the PNG specification gives for sRGB.
GAMMA_TOLERANCE = 0.01
CHROMATICITY_TOLERANCE = 0.002


def are_code_points_unspecified(primaries: int, transfer: int) -> bool:
    """Return whether code points are unspecified or unknown, so that an accompanying ICC profile takes precedence."""
    if transfer in HDR_TRANSFER_CODE_POINTS:
        return False
    return UNSPECIFIED_CODE_POINT in (primaries, transfer) or not _are_code_points_supported(primaries, transfer)


def _are_code_points_supported(primaries: int, transfer: int) -> bool:
    return primaries in CHROMATICITIES_BY_CODE_POINT and transfer in EXPONENTS_BY_CODE_POINT


def build_code_point_profile(primaries: int, transfer: int, is_full_range: bool = True) -> bytes | None:
    """Return the profile for a cICP or nclx description, or None for sRGB. Raise InputError if it is unsupported."""
    if transfer in HDR_TRANSFER_CODE_POINTS:
        raise InputError(
            f"transfer={transfer} is HDR (PQ or HLG), which has no unique sRGB rendering; export it as SDR"
        )
    if not _are_code_points_supported(primaries, transfer) or not is_full_range:
        raise InputError(
            f"the colour description primaries={primaries}, transfer={transfer}, full_range={is_full_range} "
            "is not supported; export it as sRGB"
        )
    return _build_matrix_profile(CHROMATICITIES_BY_CODE_POINT[primaries], EXPONENTS_BY_CODE_POINT[transfer])


def build_gamma_profile(file_gamma: float | None, chromaticities: Sequence[float] | None) -> bytes | None:
    """Return the profile for the values of PNG's gAMA and cHRM chunks, or None for sRGB."""
    normalized = _normalize_chromaticities(chromaticities)
    if not file_gamma:
        return _build_matrix_profile(normalized, None)
    if normalized == SRGB_CHROMATICITIES and abs(file_gamma - SRGB_FILE_GAMMA) < GAMMA_TOLERANCE:
        return None
    return _build_matrix_profile(normalized, 1 / file_gamma)


def _normalize_chromaticities(chromaticities: Sequence[float] | None) -> tuple[float, ...]:
    """Replace chromaticities that are missing, invalid or close to sRGB by those of sRGB."""
    if not chromaticities or len(chromaticities) != len(SRGB_CHROMATICITIES) or min(chromaticities[1::2]) <= 0:
        return SRGB_CHROMATICITIES
    if np.allclose(chromaticities, SRGB_CHROMATICITIES, atol=CHROMATICITY_TOLERANCE):
        return SRGB_CHROMATICITIES
    return tuple(chromaticities)


def _build_matrix_profile(chromaticities: tuple[float, ...], exponent: float | None) -> bytes | None:
    """Return an RGB matrix profile, or None for sRGB. An `exponent` of None selects the sRGB transfer curve."""
    if chromaticities == SRGB_CHROMATICITIES and exponent is None:
        return None
    curve = {"gamma": exponent} if exponent else {"transferfunction": SRGB_TO_LINEAR}
    return imagecodecs.cms_profile("rgb", whitepoint=chromaticities[:2], primaries=chromaticities[2:], **curve)
