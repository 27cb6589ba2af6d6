"""GIF animations against `gifsicle -O3 --colors k`. Other formats are first converted to GIFs of 256 colors."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import imgquant
from benchmarks.common import (
    IMGQUANT_COMMAND,
    format_milliseconds,
    limit_images,
    list_corpus_files,
    print_table,
    time_command,
)

COLOR_COUNTS = (8, 64, 256)


def measure_gif(gif_path: Path, k: int, directory: Path) -> list[object]:
    """Return the table cells for one GIF at `k` colors. Both results are written to `directory`."""
    output_path = directory / "imgquant.gif"
    peer_path = directory / "gifsicle.gif"
    seconds = time_command(*IMGQUANT_COMMAND, "compress", gif_path, "-k", k, "-o", output_path, output_path=output_path)
    peer_seconds = time_command("gifsicle", "-O3", "--colors", k, gif_path, "-o", peer_path)
    psnr = imgquant.compare(gif_path, output_path).psnr
    peer_psnr = imgquant.compare(gif_path, peer_path).psnr
    return [
        output_path.stat().st_size / peer_path.stat().st_size,
        f"{psnr:.1f} / {peer_psnr:.1f}",
        f"{format_milliseconds(seconds)} / {format_milliseconds(peer_seconds)}",
    ]


def generate_rows(directory: Path) -> Iterator[list[object]]:
    """Yield a table row for each animation and k. The corpus has too few animations to be split in halves."""
    for path in limit_images(list_corpus_files("animations/*")):
        gif_path = path
        if path.suffix != ".gif":
            gif_path = directory / f"{path.stem}.gif"
            gif_path.write_bytes(imgquant.quantize(path, format="gif", dither="none").to_bytes())
        for k in COLOR_COUNTS:
            yield [path.name, k, *measure_gif(gif_path, k, directory)]


def main() -> None:
    """Print the comparison on animations."""
    header = ["File", "k", "Bytes over gifsicle's", "PSNR, ours / gifsicle's", "Time"]
    with tempfile.TemporaryDirectory() as directory:
        print_table("Animations", header, generate_rows(Path(directory)))
