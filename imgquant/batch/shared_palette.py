"""`palette --shared-palette`: one palette for many inputs, with its shares counted over all of them."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from imgquant.batch.options import STANDARD_STREAM, BatchOptions
from imgquant.batch.palette_job import PaletteJob
from imgquant.batch.planning import is_file_target
from imgquant.batch.results import TaskResult
from imgquant.batch.run import Batch, Inputs
from imgquant.batch.summaries import SummaryFile
from imgquant.palette.palette import Palette


class SharedPaletteBatch(Batch):
    """A batch whose only output is the shared palette.

    Every result has the same "colors" in its details, and its own shares of them, in that order, as "input_shares".

    Attributes
    ----------
    palette : Palette
        After a run: the shared palette, with the shares of all inputs together.
    """

    job: PaletteJob

    def __init__(
        self, inputs: Inputs, job: PaletteJob, settings: BatchOptions, arguments: Mapping[str, object]
    ) -> None:
        self.palette = Palette(())
        self.path = settings.target
        directory = None
        if self.path is not None and not is_file_target(self.path, job.extensions):
            directory = self.path
            self.path = os.path.join(directory, f"palette.{job.output_extension}")
        summaries = []
        if self.path is not None and self.path != STANDARD_STREAM:
            summaries.append(SummaryFile(self.path, "output", lambda _: job.encode_palette(self.palette, self.path)))
        super().__init__(
            inputs,
            job,
            replace(settings, output=None),  # The tasks write no files.
            summaries,
            arguments=arguments,
            fits_shared_palette=True,
            summary_directory=directory,
        )

    def _iterate_results(self) -> Iterator[TaskResult]:
        """Run all tasks before yielding any result, because the order of the colors depends on all counts."""
        results = list(super()._iterate_results())
        counted_results = [result for result in results if "counts" in result.details]
        if counted_results and self.job.shared_palette is not None:
            self._convert_counts_to_shares(self.job.shared_palette, counted_results)
            if self.path == STANDARD_STREAM:
                counted_results[-1].data = self.job.encode_palette(self.palette, None)
        else:
            self.summaries = [summary for summary in self.summaries if summary.kind != "output"]
        yield from results

    def _convert_counts_to_shares(self, fitted_palette: Palette, results: list[TaskResult]) -> None:
        """Set `palette`, and replace each result's pixel counts by the palette and the input's own shares."""
        total_counts = np.sum([result.details["counts"] for result in results], axis=0)
        palette_by_share = Palette.from_pixels(fitted_palette.pixels, total_counts).sorted()
        self.palette = palette_by_share.sorted(self.job.options.sort or "share")

        fitted_colors = fitted_palette.pixels.tolist()
        order = [fitted_colors.index(color) for color in self.palette.pixels.tolist()]
        palette_details = self.palette.to_dict(ramps=self.job.options.ramps)
        for result in results:
            counts = np.take(result.details["counts"], order)
            shares = counts / max(counts.sum(), 1)
            result.details = palette_details | {"input_shares": shares.tolist()}
            result.output = self.path
