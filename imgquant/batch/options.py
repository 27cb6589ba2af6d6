"""The options that every batch job shares."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from imgquant.errors import OptionError, check_number
from imgquant.storage import FilePath, normalize_path

STANDARD_STREAM = "-"  # As an input, standard input; as an output, standard output.
DEFAULT_OUTPUT_DIRECTORY = "outputs"
MAX_JOBS = 1024  # Above any machine's core count, so a larger value is a typing error.


@dataclass(frozen=True, kw_only=True)
class BatchOptions:
    """How a batch selects inputs, names and replaces outputs, and schedules tasks.

    The fields hold the arguments as the caller gave them; `compress_files` documents each.

    Raises
    ------
    OptionError
        If a value is out of range, or two options conflict.
    """

    output: FilePath | None = None
    force: bool = False
    update: bool = False
    in_place: bool = False
    check: bool = False
    copy_others: bool = False
    dry_run: bool = False
    include: str | Sequence[str] = ()
    exclude: str | Sequence[str] = ()
    pattern_root: FilePath | None = None
    shared_palette: bool = False
    jobs: int | None = None
    scheduler: str | None = None
    report: FilePath | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None:
            check_number("jobs", self.jobs, 1, MAX_JOBS)
        if self.target == "":
            raise OptionError("output='' is empty; give a file or a directory")
        if self.targets_inputs and (self.target is not None or self.copy_others):
            raise OptionError("--in-place and --check apply to the input files; drop -o and --copy-others")

    @cached_property
    def target(self) -> str | None:
        """The output as a normalized path or URL."""
        return None if self.output is None else normalize_path(self.output)

    @property
    def targets_inputs(self) -> bool:
        """Whether each output path is the input path, as under `in_place` and `check`."""
        return self.in_place or self.check

    @property
    def may_overwrite(self) -> bool:
        """Whether an output with different content may be replaced."""
        return self.force or self.update

    @property
    def is_read_only(self) -> bool:
        """Whether the run writes nothing except its report."""
        return self.dry_run or self.check
