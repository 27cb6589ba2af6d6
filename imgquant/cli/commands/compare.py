"""The `imgquant compare` command."""

import sys
from typing import Annotated, Any

import typer

from imgquant.batch.options import STANDARD_STREAM
from imgquant.cli.parameters import OUTPUT_PANEL, ForceOption, JsonOption, MaxPixelsOption, check_stdout_conflict
from imgquant.cli.terminal import escape_unprintable, print_json
from imgquant.core.image import MAX_PIXELS
from imgquant.text import format_size, replace_non_finite
lazy from imgquant.cli.files import (
    check_output_collisions,
    resolve_image_source,
    resolve_output_path,
    write_file_or_stdout,
)
lazy from imgquant.comparison import Comparison
lazy from imgquant.comparison import compare as compare_images


def compare(
    original: Annotated[str, typer.Argument(metavar="ORIGINAL", description="The reference image.")],
    result: Annotated[str, typer.Argument(metavar="RESULT", description="The image to score, of the same size.")],
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE.png",
            description="Write a map of the colour differences.",
            rich_help_panel=OUTPUT_PANEL,
        ),
    ] = None,
    force: ForceOption = False,
    max_pixels: MaxPixelsOption = MAX_PIXELS,
    as_json: JsonOption = False,
) -> None:
    """Measure the distortion of an image against its original.

    Prints the file sizes, quality (SSIMULACRA2), PSNR, SSIM and CIEDE2000.

    For example:
    imgquant compare photo.jpg outputs/photo-k8.png -o difference.png
    """
    check_stdout_conflict(output, as_json)
    map_path = resolve_output_path(output, ("png",), result, "-difference.png")
    check_output_collisions([original, result], [map_path])

    comparison = compare_images(resolve_image_source(original), resolve_image_source(result), max_pixels=max_pixels)

    if map_path:
        write_file_or_stdout(map_path, comparison.difference_map(), force, [original, result])
    if as_json:
        print_json({"original": original, "result": result, **_collect_metrics(comparison), "output": map_path})
    else:
        stream = sys.stderr if map_path == STANDARD_STREAM else sys.stdout
        print(_format_comparison(comparison, map_path), file=stream)


def _collect_metrics(comparison: Comparison) -> dict[str, Any]:
    """Return the metrics and file sizes under their JSON keys."""
    metrics = {
        "psnr": comparison.psnr,
        "ssim": comparison.ssim,
        "delta_e_mean": comparison.delta_e_mean,
        "delta_e_95": comparison.delta_e_95,
        "quality": comparison.quality,
        "original_bytes": comparison.original_bytes,
        "result_bytes": comparison.result_bytes,
    }
    return {key: replace_non_finite(value) for key, value in metrics.items()}


def _format_comparison(comparison: Comparison, map_path: str | None) -> str:
    """Return the file sizes and metrics, one to a line."""
    original_size = format_size(comparison.original_bytes)
    result_size = format_size(comparison.result_bytes)
    size_change = (comparison.result_bytes or 0) / (comparison.original_bytes or 1) - 1
    lines = [
        f"size     {original_size} -> {result_size} ({size_change:+.0%})",
        f"quality  {comparison.quality:.1f}",
        f"PSNR     {comparison.psnr:.2f} dB",
        f"SSIM     {comparison.ssim:.4f}",
        f"ΔE2000   mean {comparison.delta_e_mean:.2f}, 95th percentile {comparison.delta_e_95:.2f}",
    ]
    if map_path:
        lines.append(f"map      {escape_unprintable(map_path)}")
    return "\n".join(lines)
