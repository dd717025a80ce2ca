"""What the components do alike: batching, errors, bundled tables and serialisation."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.vocab import Vocab

from .. import storage
from ..errors import TablesError
from .batch import WordCache, reading

# Batches end at about this many tokens, so that their arrays stay in the processor's cache.
_BATCH_TOKENS = 16384


class Model(Protocol):
    @property
    def stored(self) -> storage.Stored: ...


ModelType = TypeVar("ModelType", bound=Model)
Self = TypeVar("Self", bound="Component[Any]")


def batches(docs: Iterable[Doc], most_docs: int = 1000) -> Iterator[list[Doc]]:
    """Runs of Docs that share a Vocab. No more Docs are drawn than a run needs."""
    batch: list[Doc] = []
    tokens = 0
    try:
        for doc in docs:
            if batch and doc.vocab is not batch[0].vocab:
                yield batch
                batch, tokens = [], 0
            batch.append(doc)
            tokens += len(doc)
            if tokens >= _BATCH_TOKENS or len(batch) >= most_docs:
                yield batch
                batch, tokens = [], 0
    except Exception:
        # The Docs that came before a source failed are still due.
        if batch:
            yield batch
        raise
    if batch:
        yield batch


class Component(Pipe, Generic[ModelType]):
    """A pipe whose model is a set of tables. Subclasses give the four methods that raise."""

    kind: ClassVar[str]  # of the Stored, and the name of the folder under data/<language>

    def __init__(self, vocab: Vocab, name: str) -> None:
        self.vocab = vocab
        self.name = name
        self._tables: ModelType | None = None
        self._cache: WordCache[Any] | None = None

    def _open(self, stored: storage.Stored) -> ModelType:
        """Check stored tables and make the model."""
        raise NotImplementedError

    def _require_bundled(self) -> None:
        """Raise an error that says how to train, unless the bundled tables suit this pipe."""
        raise NotImplementedError

    def _make_cache(self, tables: ModelType) -> WordCache[Any]:
        raise NotImplementedError

    def _annotate(self, docs: Sequence[Doc]) -> None:
        """Annotate Docs that share a Vocab. The caller holds `reading`."""
        raise NotImplementedError

    # Not called `model`: spaCy takes a pipe with that attribute for a neural one.
    @property
    def tables(self) -> ModelType:
        """The tables in use: those trained or loaded, or else the bundled ones."""
        with reading:
            if self._tables is None:
                self._require_bundled()
                self._tables = self.load_tables("bundled")
            return self._tables

    @tables.setter
    def tables(self, tables: ModelType) -> None:
        with reading:
            self._tables, self._cache = tables, None

    @property
    def cache(self) -> WordCache[Any]:
        if self._cache is None:
            self._cache = self._make_cache(self.tables)
        return self._cache

    def load_tables(self, source: str | Path) -> ModelType:
        """Open "bundled", a folder of tables, or a saved pipeline that has such a folder."""
        if source == "bundled":
            return self._open(storage.load_bundled(self.kind))
        folder = Path(source)
        if not folder.exists():
            raise TablesError(
                f'There are no tables at {source}. Give "bundled", a folder of tables, or a saved '
                "pipeline."
            )
        if (folder / "config.cfg").is_file():
            folder = self._folder_in_pipeline(folder)
        return self._open(storage.load(folder, self.kind))

    def _with_credits(self, tables: ModelType, base: ModelType | None) -> ModelType:
        """Newly trained tables, with the licence and credits of those that they started from."""
        credited = tables.stored if base is None else tables.stored.derived_from(base.stored)
        return tables if credited is tables.stored else self._open(credited)

    def _folder_in_pipeline(self, pipeline: Path) -> Path:
        if (pipeline / self.name).is_dir():
            return pipeline / self.name
        folders = sorted(path.parent for path in pipeline.glob(f"*/{storage.MANIFEST}"))
        folders = [folder for folder in folders if storage.load(folder, None).kind == self.kind]
        if len(folders) != 1:
            raise TablesError(
                f"The pipeline at {pipeline} has {len(folders)} components with {self.kind} "
                "tables. Give the folder of the one that you mean."
            )
        return folders[0]

    def __call__(self, doc: Doc) -> Doc:
        with reading:
            self._annotate((doc,))
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        for batch in batches(stream, batch_size):
            try:
                with reading:
                    self._annotate(batch)
            except Exception:
                # One at a time, so that the error handler gets only the Docs at fault.
                yield from super().pipe(batch, batch_size=1)
            else:
                yield from batch

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        storage.save(self.tables.stored, path)

    def from_disk(self: Self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        self.tables = self._open(storage.load(path, self.kind))
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return storage.to_bytes(self.tables.stored)

    def from_bytes(self: Self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        self.tables = self._open(storage.from_bytes(data, self.kind))
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        stored = self._tables and self._tables.stored
        state = vars(self) | {"_tables": stored, "_cache": None}
        return Pipe.__new__, (type(self),), state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if state["_tables"] is not None:
            self._tables = self._open(state["_tables"])
