"""Every parameter that the `effort` option controls."""

from dataclasses import dataclass
from typing import Literal

from imgquant.errors import check_choice


@dataclass(frozen=True, kw_only=True)
class FitSchedule:
    """The stages of fitting a palette: k-means on a coarse histogram, then on a fine one, then on every color."""

    coarse_samples_per_color: int
    fine_samples_per_color: int  # 0 skips the fine stage.
    refinement_iterations: int
    tolerance: float  # Lloyd's algorithm stops when an iteration removes less than this fraction of the inertia.
    final_iterations: int


@dataclass(frozen=True, kw_only=True)
class SearchEffort:
    """The width of the rate-distortion search."""

    deflate_lanes: int  # Matches that are followed at once.
    lzw_neighbors: int  # Palette entries that are tried for each pixel.
    lzw_max_backtracks: int
    lzw_pruning_margin: float  # Bits.
    chunk_pixels: int  # Chunks are searched independently, on threads.
    palette_refinements: int  # Times that a sample is searched, and the palette refitted to the result.
    refinement_pixels: int  # The size of that sample.
    always_refines: bool  # Otherwise only a palette with a large error is refitted.
    lambda_scale: float  # A wider search scores higher, and trades that for bytes by this factor.


@dataclass(frozen=True, kw_only=True)
class EncoderEffort:
    """The settings of the libraries and coders that write the file."""

    deflate_level: int
    large_deflate_level: int  # For images that would take too long at `deflate_level`.
    retries_deflate: bool  # Compress again at a higher level where the first result predicts a gain.
    runs_oxipng: bool  # On new PNGs, and on kept ones without a quality or size target.
    oxipng_level: int
    lzw_interval_trials: Literal["none", "whole_frames", "all"]  # Where each dictionary check interval is tried.
    webp_lossless_method: int
    webp_lossless_level: int
    webp_allows_exhaustive: bool
    webp_lossy_method: int
    avif_speed: int


@dataclass(frozen=True, kw_only=True)
class EffortPreset:
    """One trade of time against size and quality."""

    name: str
    histogram_samples: int
    kmeans_tolerance: float  # Of the public `kmeans`, as is the next.
    kmeans_refinement_iterations: int
    fit: FitSchedule
    small_image_fit: FitSchedule  # For a dithered image with few pixels per color; the search compensates.
    large_palette_fit: FitSchedule  # For a dithered image with many colors; palette refinement compensates.
    searches_by_default: bool  # Otherwise the search runs only for a quality or size target.
    search: SearchEffort
    color_trial_max_pixels: int  # Up to this size, rate control also tries smaller palettes,
    color_trial_step: float  # each smaller by this factor.
    tries_nearest_mapping: bool  # Rate control also solves for k without the search, for any image.
    encoder: EncoderEffort


_FAST_FIT = FitSchedule(
    coarse_samples_per_color=6,
    fine_samples_per_color=0,
    refinement_iterations=0,
    tolerance=3e-3,
    final_iterations=1,
)
_DEFAULT_FIT = FitSchedule(
    coarse_samples_per_color=12,
    fine_samples_per_color=48,
    refinement_iterations=2,
    tolerance=8e-4,
    final_iterations=1,
)
_MAX_FIT = FitSchedule(
    coarse_samples_per_color=100,
    fine_samples_per_color=300,
    refinement_iterations=30,
    tolerance=2e-5,
    final_iterations=8,
)

FAST_EFFORT = EffortPreset(
    name="fast",
    histogram_samples=50_000,
    kmeans_tolerance=1e-3,
    kmeans_refinement_iterations=0,
    fit=_FAST_FIT,
    small_image_fit=_FAST_FIT,
    large_palette_fit=_FAST_FIT,
    searches_by_default=False,
    search=SearchEffort(
        deflate_lanes=16,
        lzw_neighbors=4,
        lzw_max_backtracks=2,
        lzw_pruning_margin=4,
        chunk_pixels=200_000,
        palette_refinements=0,
        refinement_pixels=0,
        always_refines=False,
        lambda_scale=1,
    ),
    color_trial_max_pixels=0,
    color_trial_step=2.0,
    tries_nearest_mapping=False,
    encoder=EncoderEffort(
        deflate_level=4,
        large_deflate_level=4,
        retries_deflate=False,
        runs_oxipng=False,
        oxipng_level=0,
        lzw_interval_trials="none",
        webp_lossless_method=0,
        webp_lossless_level=0,
        webp_allows_exhaustive=False,
        webp_lossy_method=2,
        avif_speed=9,
    ),
)
DEFAULT_EFFORT = EffortPreset(
    name="default",
    histogram_samples=150_000,
    kmeans_tolerance=1e-4,
    kmeans_refinement_iterations=0,
    fit=_DEFAULT_FIT,
    small_image_fit=_FAST_FIT,
    large_palette_fit=_DEFAULT_FIT,
    searches_by_default=True,
    search=SearchEffort(
        deflate_lanes=16,
        lzw_neighbors=8,
        lzw_max_backtracks=12,
        lzw_pruning_margin=6,
        chunk_pixels=200_000,
        palette_refinements=1,
        refinement_pixels=60_000,
        always_refines=False,
        lambda_scale=1,
    ),
    color_trial_max_pixels=300_000,
    color_trial_step=2.0,
    tries_nearest_mapping=False,
    encoder=EncoderEffort(
        deflate_level=7,
        large_deflate_level=6,
        retries_deflate=True,
        runs_oxipng=False,
        oxipng_level=1,
        lzw_interval_trials="whole_frames",
        webp_lossless_method=1,
        webp_lossless_level=25,
        webp_allows_exhaustive=False,
        webp_lossy_method=4,
        avif_speed=7,
    ),
)
MAX_EFFORT = EffortPreset(
    name="max",
    histogram_samples=1_000_000,
    kmeans_tolerance=1e-6,
    kmeans_refinement_iterations=40,
    fit=_MAX_FIT,
    small_image_fit=_MAX_FIT,
    large_palette_fit=_DEFAULT_FIT,
    searches_by_default=True,
    search=SearchEffort(
        deflate_lanes=64,
        lzw_neighbors=16,
        lzw_max_backtracks=100,
        lzw_pruning_margin=10,
        chunk_pixels=400_000,
        palette_refinements=3,
        refinement_pixels=400_000,
        always_refines=True,
        lambda_scale=1.25,
    ),
    color_trial_max_pixels=8_000_000,
    color_trial_step=1.5,
    tries_nearest_mapping=True,
    encoder=EncoderEffort(
        deflate_level=12,
        large_deflate_level=10,
        retries_deflate=False,
        runs_oxipng=True,
        oxipng_level=2,
        lzw_interval_trials="all",
        webp_lossless_method=4,
        webp_lossless_level=90,
        webp_allows_exhaustive=True,
        webp_lossy_method=6,
        avif_speed=5,
    ),
)
EFFORT_PRESETS = frozendict({preset.name: preset for preset in (FAST_EFFORT, DEFAULT_EFFORT, MAX_EFFORT)})


def get_effort_preset(name: str) -> EffortPreset:
    """Return the preset for a value of the `effort` option, or raise OptionError."""
    check_choice("effort", name, EFFORT_PRESETS)
    return EFFORT_PRESETS[name]
