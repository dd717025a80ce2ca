"""What `spacy-hmm build-ngrams` does once its options are read."""

import errno
import os
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from ...cli import note
from ...cli.progress import progress_bar, size_on_disk
from ...errors import SpacyHmmError
from ...text import StrPath, format_suffix
from ..arpa.reader import read_arpa
from ..model import NgramModel
from .completing import complete
from .counting import Tally
from .estimation import DEFAULT_ORDER, Settings, estimate
from .files import count_text, sum_count_files
from .inputs import Format, find_inputs
from .workers import counting_job, default_workers


@dataclass(frozen=True)
class Build:
    paths: list[str]
    output: str
    order: int | None
    lang: str | None  # None for pretokenized text
    lowercase: bool | None
    min_counts: list[int]
    max_bytes: int | None
    memory: int
    workers: int | None
    scheduler: str | None
    input_format: Format | None
    encoding: str | None

    def run(self) -> None:
        order = self.order or DEFAULT_ORDER
        settings = Settings(order, self.min_counts, self.max_bytes, self.memory)
        as_arpa = format_suffix(self.output) == ".arpa"
        self._check_output(as_arpa)
        found, files = find_inputs(self.paths, self.output, self.input_format, self.encoding, note)
        try:
            model = (
                self._import(files[0]) if found == "arpa" else self._build(found, files, settings)
            )
            (model.to_arpa if as_arpa else model.to_disk)(self.output)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            raise SpacyHmmError(
                f"{error.strerror}. Nothing was changed at {self.output}. Make room there and in "
                f"{tempfile.gettempdir()}, or set TMPDIR to a folder on a larger disk."
            ) from None
        sizes = ", ".join(f"{size:,} {n}-grams" for n, size in enumerate(model.sizes, 1))
        note(f"Wrote {self.output}: {sizes}.")

    def _check_output(self, as_arpa: bool) -> None:
        """Find now what would otherwise go wrong after hours of counting."""
        output = Path(self.output).resolve()
        if output.exists() and output.is_dir() == as_arpa:
            raise SpacyHmmError(
                f"{self.output} is a {'folder' if as_arpa else 'file'}. Tables are written to a "
                "folder, and ARPA to a file that ends in .arpa. Give another --output."
            )
        if any(Path(path).resolve() == output for path in self.paths):
            raise SpacyHmmError(f"{self.output} is the input. Give another --output.")
        nearest = next(folder for folder in (output, *output.parents) if folder.is_dir())
        if not os.access(nearest, os.W_OK):
            raise SpacyHmmError(f"{nearest} cannot be written to. Give another --output.")

    def _import(self, file: StrPath) -> NgramModel:
        if self.order or self.lowercase or self.max_bytes or max(self.min_counts) > 1:
            raise SpacyHmmError(
                "An ARPA model has no counts, so it is taken as it is. "
                "Leave out --order, --lowercase, --min-count and --max-size."
            )
        with progress_bar("B", size_on_disk([file]), title="Reading") as bar:
            return NgramModel(read_arpa(file, self.encoding, bar.update))

    def _build(self, found: Format, files: list[StrPath], settings: Settings) -> NgramModel:
        tally = self._count(found, files, settings)
        with progress_bar(" n-grams", title="Merging") as bar:
            tally.progress = bar.update
            if found == "counts":
                settings = self._fit_order(settings, tally.highest_order)
                complete(tally, settings.order, settings.rows)
            return estimate(tally, settings)

    def _count(self, found: Format, files: list[StrPath], settings: Settings) -> Tally:
        size = size_on_disk(files)
        workers = self.workers or default_workers(self.memory, size)
        is_raw = found == "text" and self.lang is not None
        lowercase = is_raw if self.lowercase is None else self.lowercase
        with (
            counting_job(workers, self.scheduler) as job,
            progress_bar("B", size, title="Counting") as bar,
        ):
            job = replace(job, encoding=self.encoding, progress=bar.update)
            if found == "counts":
                return sum_count_files(files, settings, job, lowercase=lowercase)
            return count_text(files, settings, job, lang=self.lang, lowercase=lowercase)

    def _fit_order(self, settings: Settings, highest: int) -> Settings:
        if not highest:
            raise SpacyHmmError(
                "The count files hold no usable n-grams. Lines with tags such as _NOUN are left "
                "out, because they repeat the counts of the plain lines."
            )
        if self.order and self.order > highest:
            raise SpacyHmmError(
                f"--order is {self.order}, and the count files go up to {highest}-grams only. "
                "Add the other files, or leave --order out."
            )
        order = min(settings.order, highest)
        return replace(settings, order=order, min_counts=self.min_counts[:order])
