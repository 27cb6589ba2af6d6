"""The files that `compress` could write. Each one encodes and scores itself only when asked."""

import math
from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property

import numpy as np

from imgquant.codecs.encode import encode_indexed, encode_lossless, encode_lossy
from imgquant.codecs.interface import MAX_REWRITE_SIZE_RATIO, LossyOptions
from imgquant.codecs.registry import CODECS
from imgquant.color import unpack_rgba
from imgquant.comparison import compute_image_psnr, compute_image_score, estimate_image_score
from imgquant.compression.options import CompressOptions
from imgquant.compression.pipeline import Reconstruction
from imgquant.compression.plan import QuantizationPlan, select_orientation
from imgquant.core.image import MAX_COLORS, Image, StoredSamples
from imgquant.features.histogram import find_distinct_colors
from imgquant.io import has_hidden_colors
from imgquant.io.loader import load_image
from imgquant.metrics.ssimulacra2 import ESTIMATE_MARGIN
lazy from imgquant.codecs.animation import drops_frames
lazy from imgquant.compression.lossless import OptimizedFile, optimize_losslessly

PERFECT_SCORE = 100.0


class Candidate(ABC):
    """One encoding of an image, which is scored against `reference`."""

    is_adjustable = False  # Its coding has a parameter that trades size against score.

    def __init__(self, reference: Image, format: str, notes: tuple[str, ...] = ()) -> None:
        self.reference = reference
        self.format = format
        self.notes = notes
        self._score: float | None = None

    @abstractmethod
    def encode(self) -> bytes:
        """Return the content of the file."""

    def decode(self) -> Image:
        """Return the image that the file shows."""
        return self.reference

    @cached_property
    def data(self) -> bytes:
        """The content of the file."""
        return self.encode()

    @property
    def estimated_size(self) -> int:
        """The size without the slowest steps of the encoder, which is enough to rank the trials of rate control."""
        return len(self.data)

    @property
    def ranking_size(self) -> float:
        """The byte count by which it competes with other candidates."""
        return len(self.data)

    @property
    def color_count(self) -> int | None:
        """The number of colors, if they fit a palette."""
        return None

    @property
    def is_exact(self) -> bool:
        """Whether the file stores the values that the reference's file stores, also at 16 bits and under alpha 0."""
        reference = self.reference
        if reference.kind != "display" or reference.has_converted_colors or not math.isinf(self.psnr):
            return False
        return not has_hidden_colors(reference)

    @cached_property
    def psnr(self) -> float:
        """Decibels against the reference; infinite if no visible pixel changed."""
        decoded = self.decode()
        return math.inf if decoded is self.reference else compute_image_psnr(self.reference, decoded)

    @property
    def score(self) -> float:
        """SSIMULACRA2 against the reference."""
        if self._score is None:
            decoded = self.decode()
            self._score = PERFECT_SCORE if decoded is self.reference else compute_image_score(self.reference, decoded)
        return self._score

    @property
    def estimated_score(self) -> float:
        """The score if it has been computed, and otherwise a much cheaper estimate."""
        return self._sampled_score if self._score is None else self._score

    @cached_property
    def _sampled_score(self) -> float:
        return PERFECT_SCORE if math.isinf(self.psnr) else estimate_image_score(self.reference, self.decode())

    def reaches_score(self, min_score: float) -> bool:
        """Tell whether the score is at least `min_score`. It is computed in full only if the estimate is close."""
        return self.estimated_score >= min_score + ESTIMATE_MARGIN or self.score >= min_score


class OriginalCandidate(Candidate):
    """The input in its own coding, without the metadata that may not pass."""

    def __init__(
        self, image: Image, options: CompressOptions, *, in_place: bool, recompress: bool = False, note: str = ""
    ) -> None:
        assert image.format is not None
        super().__init__(image, image.format, (note,) if note else ())
        self._options = options
        self._in_place = in_place
        self._recompress = recompress or options.effort.encoder.runs_oxipng

    @cached_property
    def optimized(self) -> OptimizedFile:
        """The file, and what was removed from it."""
        return optimize_losslessly(
            self.reference,
            self._options.effort,
            recompress=self._recompress,
            keep_embedded=self._in_place,
            renumber=self._options.renumber,
            keep_hidden_colors=self._options.lossless,
        )

    def encode(self) -> bytes:
        """Filter the metadata, and recompress without loss where that is quick or asked for."""
        return self.optimized.data

    @property
    def ranking_size(self) -> float:
        """The size that a new coding must stay under. A lossless input is optimized only if it is selected."""
        is_optimized = self.reference.is_lossy or self._options.lossless
        return MAX_REWRITE_SIZE_RATIO * (len(self.data) if is_optimized else self.reference.file_size or 0)

    @property
    def color_count(self) -> int | None:
        """The number of colors of a losslessly coded 8-bit image, if they fit a palette."""
        if self.reference.kind != "display" or self.reference.is_lossy:
            return None
        count = len(find_distinct_colors(self.reference.get_first_pixels()))
        return count if count <= MAX_COLORS else None

    @property
    def is_exact(self) -> bool:
        """Whether the colors under alpha 0 stayed too."""
        return not self.optimized.zeroed_transparent_pixels


class LosslessCandidate(Candidate):
    """The visible 8-bit pixels in direct color."""

    def __init__(self, reference: Image, format: str, options: CompressOptions, note: str = "") -> None:
        super().__init__(reference, format, (note,) if note else ())
        self._effort = options.effort

    @cached_property
    def stored(self) -> StoredSamples:
        """The samples to write."""
        frames = list(self.reference.iterate_frames())
        samples = unpack_rgba(np.stack([frame.pixels for frame in frames]))
        metadata = select_orientation(self.reference, self.format)
        return StoredSamples(samples, tuple(frame.duration for frame in frames), metadata)

    def encode(self) -> bytes:
        """Run the format's lossless encoder."""
        return encode_lossless(self.stored, self.format, self._effort)


class StoredCandidate(LosslessCandidate):
    """The values that the input's file stores, at their own depth and with their own color profile."""

    @cached_property
    def stored(self) -> StoredSamples:
        """The samples to write."""
        assert self.reference.load_stored_samples is not None
        return self.reference.load_stored_samples()

    @property
    def is_exact(self) -> bool:
        """Whether the output format can hold the input's kind of samples."""
        return self.stored.is_exact


class IndexedCandidate(Candidate):
    """A palette image."""

    is_adjustable = True

    def __init__(self, plan: QuantizationPlan, reconstruction: Reconstruction, symbol: str) -> None:
        super().__init__(plan.reference, plan.codec.name)
        self.plan = plan
        self.indexed, self._encoded_frames = reconstruction
        self._symbol = symbol

    def encode(self, format: str | None = None, symbol: str | None = None) -> bytes:
        """Write the indices in this candidate's format, or in another. `symbol` is their name in a C header."""
        options = self.plan.options
        symbol = symbol or self._symbol
        return encode_indexed(
            self.indexed, format or self.format, options.effort, self._encoded_frames, options.bits, symbol
        )

    def decode(self) -> Image:
        """Look up each index in the palette."""
        return self.indexed.to_image()

    def convert_format(self, format: str) -> IndexedCandidate:
        """Return the same pixels in another format with the same index coder."""
        orientation = select_orientation(self.reference, format).unapplied_orientation
        indexed = replace(self.indexed, metadata=replace(self.indexed.metadata, unapplied_orientation=orientation))
        candidate = IndexedCandidate(self.plan._replace(codec=CODECS[format]), Reconstruction(indexed), self._symbol)
        candidate.notes = self.notes
        candidate._score = self._score
        return candidate

    @property
    def color_count(self) -> int:
        """The number of palette entries."""
        return len(self.indexed.colors)

    @property
    def drops_frames(self) -> bool:
        """Whether the animation has more frames a second than the format can show."""
        return len(self.indexed.indices) > 1 and drops_frames(self.indexed, self.plan.codec.frame_duration_unit)

    @property
    def is_exact(self) -> bool:
        """Whether the stored values are equal. An input's own color table holds its hidden colors too."""
        if self.drops_frames:
            return False
        source_indices = self.plan.source_indices
        if source_indices and source_indices.indices is self.indexed.indices:
            return math.isinf(self.psnr) and not self.reference.has_converted_colors
        return super().is_exact

    @cached_property
    def estimated_size(self) -> int:
        """The size at the default effort, where the options' own would take much longer."""
        if self.plan.options.effort.encoder.runs_oxipng and self.plan.codec.index_coder != "lzw":
            return len(encode_indexed(self.indexed, self.format))
        return len(self.data)


class LossyCandidate(Candidate):
    """A transform-coded image: JPEG, lossy WebP, AVIF or HEIC."""

    is_adjustable = True

    def __init__(
        self, reference: Image, format: str, options: CompressOptions, chroma_subsampling: str, encoder_quality: int
    ) -> None:
        super().__init__(reference, format)
        self.encoder_quality = encoder_quality
        self._chroma_subsampling = chroma_subsampling
        self._options = options

    def encode(self) -> bytes:
        """Run the format's lossy encoder."""
        options = LossyOptions(self.encoder_quality, self._chroma_subsampling, self._options.effort)
        return encode_lossy(self.reference, self.format, options)

    def decode(self) -> Image:
        """Decode the file."""
        return load_image(self.data, max(self._options.max_pixels, self.reference.pixel_count), keep_gamut=True)
