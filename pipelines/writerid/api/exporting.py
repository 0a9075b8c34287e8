"""Getting results out: the Dataset, one plain file, and distances."""

import csv
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from writerid import storage
from writerid.api.session import Location, Session
from writerid.errors import MissingError, UsageError, WriteridError
from writerid.stages.compare import BLOCK_ROWS
from writerid.stages.corpus import Corpus, Where
from writerid.stages.matrix import write_matrix, write_nearest
from writerid.store.zarr_io import Draft, open_array
from writerid_core.arrays import Array

if TYPE_CHECKING:
    import xarray

MAX_MATRIX_BYTES = 2 * 10**9
"""A larger matrix is written only on request: this is about 22,000 pages."""

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@]")


@dataclass(frozen=True)
class Written:
    out: str
    pages: int


class Exporting(Session):
    def dataset(self, *, where: Where = None) -> "xarray.Dataset":
        """The indexed pages, with their labels and each method's vectors, read lazily."""
        from writerid.stages.dataset import lazy_dataset

        return lazy_dataset(*self._contents(where))

    def export(
        self, out: Location, *, where: Where = None, vectors: bool = True, overwrite: bool = False
    ) -> Written:
        """Write the indexed pages as one ``.zarr``, ``.parquet`` or ``.csv``."""
        url = storage.absolute(out)
        suffix = Path(url).suffix.lower()
        if suffix not in (".zarr", ".parquet", ".csv"):
            raise UsageError(f"{url}: the name must end in .zarr, .parquet or .csv")
        columns, corpora = self._contents(where)
        corpora = corpora if vectors else []
        self._make_room(url, overwrite)
        if suffix == ".zarr":
            _write_zarr(url, columns, corpora)
        else:
            with tempfile.TemporaryDirectory() as folder:
                write = _write_csv if suffix == ".csv" else _write_parquet
                write(Path(folder, "export"), _blocks(columns, corpora))
                storage.publish(f"{folder}/export", url)
        return Written(url, len(columns["page"]))

    def distances(
        self,
        out: Location,
        *,
        top: int | None = None,
        full: bool = False,
        overwrite: bool = False,
        where: Where = None,
        method: str | None = None,
        features: str | None = None,
        metric: str | None = None,
    ) -> Written:
        """Write the all-pairs matrix as Zarr or, with ``top``, each page's nearest pages."""
        url = storage.absolute(out)
        corpus = Corpus.select(self.store.snapshot(), method, features, metric, where).in_id_order()
        size = 4 * len(corpus) ** 2
        if top is None and size > MAX_MATRIX_BYTES and not full:
            raise UsageError(
                f"the matrix of {len(corpus):,} pages takes {size:,} bytes: "
                "ask for each page's nearest with --top K, or for all of it with --full"
            )
        if top is not None and (top < 1 or full or len(corpus) < 2):
            raise UsageError("--top takes a number from 1, needs two pages, and excludes --full")
        self._make_room(url, overwrite)
        with self._workers() as workers:
            if top is None:
                write_matrix(workers, corpus, url)
            else:
                write_nearest(workers, corpus, url, min(top, len(corpus) - 1))
        return Written(url, len(corpus))

    def _contents(self, where: Where) -> tuple[dict[str, Array], list[Corpus]]:
        """The pages that every method has encoded: their columns, and the methods with vectors."""
        snapshot = self.store.snapshot()
        corpora = [
            Corpus.select(snapshot, name, where=where) for name in snapshot.generations or [None]
        ]
        pages = corpora[0].pages
        for corpus in corpora[1:]:
            pages = np.intersect1d(pages, corpus.pages)
        pages = snapshot.pages.by_id(pages)
        corpora = [replace(corpus, pages=pages) for corpus in corpora]
        taken = {
            "page",
            *(name for c in corpora for name in (c.method.name, *c.method.parts(c.model))),
        }
        columns = {"page": corpora[0].ids}
        for name in snapshot.pages.label_columns:
            safe = name.replace("/", "_")
            columns[f"{safe}_label" if safe in taken else safe] = corpora[0].label(name)
        return columns, [corpus for corpus in corpora if not corpus.vectors.ragged]

    def _make_room(self, url: str, overwrite: bool) -> None:
        if f"{url}/".startswith(f"{self.url}/"):
            raise UsageError(f"{url} is inside the store; choose another place")
        with suppress(MissingError):
            file = storage.info(url)
            held = [] if file else storage.walk(url)
            if (file or held) and not overwrite:
                raise WriteridError(f"{url} exists; choose another name, or say --overwrite")
            if held and not any(storage.exists(f"{url}/{n}zarr.json") for n in ("", "page/")):
                raise WriteridError(f"{url} is a folder that is not Zarr, so it is not overwritten")
            storage.delete([each.url for each in held])


def _blocks(columns: dict[str, Array], corpora: Sequence[Corpus]) -> Iterator[dict[str, Array]]:
    """Rows a block at a time. A method with named features gives those."""
    for at in range(0, len(columns["page"]), BLOCK_ROWS):
        block = {name: values[at : at + BLOCK_ROWS] for name, values in columns.items()}
        for corpus in corpora:
            vectors = np.asarray(corpus.vectors[at : at + BLOCK_ROWS].read())
            parts = corpus.method.parts(corpus.model) or {corpus.method.name: slice(None)}
            block |= {name: vectors[:, bins] for name, bins in parts.items()}
        yield block


def _write_zarr(url: str, columns: dict[str, Array], corpora: Sequence[Corpus]) -> None:
    draft, count = Draft({}), len(columns["page"])
    for name, values in columns.items():
        draft.add(name, values, ["page"])
    features = {n: v for n, v in next(_blocks(columns, corpora)).items() if n not in columns}
    for name, first in features.items():
        shape = (count, first.shape[1])
        draft.declare(name, shape, first.shape, first.dtype, ["page", f"{name}_bin"])
    with draft.filling(url):
        arrays = {name: open_array(f"{url}/{name}") for name in features}
        for number, block in enumerate(_blocks(columns, corpora)):
            for name, array in arrays.items():
                array[number * BLOCK_ROWS : (number + 1) * BLOCK_ROWS] = block[name]


def _write_parquet(path: Path, blocks: Iterator[dict[str, Array]]) -> None:
    import pyarrow.parquet

    def column(values: Array) -> object:
        if values.ndim == 1:
            return pyarrow.array(values.tolist(), pyarrow.string())
        return pyarrow.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])

    tables = (pyarrow.table({name: column(v) for name, v in block.items()}) for block in blocks)
    first = next(tables)
    with pyarrow.parquet.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def _write_csv(path: Path, blocks: Iterator[dict[str, Array]]) -> None:
    # The byte-order mark tells spreadsheets that this is UTF-8.
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.writer(file)
        for number, block in enumerate(blocks):
            text = {name: values for name, values in block.items() if values.ndim == 1}
            numbers = {name: values for name, values in block.items() if values.ndim == 2}
            if number == 0:
                bins = (f"{name}_{i}" for name, v in numbers.items() for i in range(v.shape[1]))
                writer.writerow([*map(inert, text), *bins])
            for row in range(len(block["page"])):
                cells = (f"{x:.9g}" for values in numbers.values() for x in values[row].tolist())
                writer.writerow([*(inert(values[row]) for values in text.values()), *cells])


def inert(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text
