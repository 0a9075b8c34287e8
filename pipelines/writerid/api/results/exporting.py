"""Getting results out: the Dataset, one plain file, and distances."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Unpack

import numpy as np

from writerid import storage
from writerid.api.outputs import make_room
from writerid.api.session import Choice, Location, Session
from writerid.errors import UsageError
from writerid.stages.corpus import Corpus, Where
from writerid.stages.export import SUFFIXES, write_export
from writerid.stages.matrix import write_matrix, write_nearest
from writerid_core.arrays import Array

if TYPE_CHECKING:
    import xarray

MAX_MATRIX_BYTES = 2 * 10**9
"""A larger matrix is written only on request: this is about 22,000 pages."""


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
        if not url.lower().endswith(SUFFIXES):
            raise UsageError(f"{url}: the name must end in .zarr, .parquet or .csv")
        columns, corpora = self._contents(where)
        make_room(url, self.url, overwrite)
        write_export(url, columns, corpora if vectors else [])
        return Written(url, len(columns["page"]))

    def distances(
        self,
        out: Location,
        *,
        top: int | None = None,
        full: bool = False,
        overwrite: bool = False,
        **choice: Unpack[Choice],
    ) -> Written:
        """Write the all-pairs matrix as Zarr or, with ``top``, each page's nearest pages."""
        url = storage.absolute(out)
        corpus = self._corpus(**choice).in_id_order()
        size = 4 * len(corpus) ** 2
        if top is None and size > MAX_MATRIX_BYTES and not full:
            raise UsageError(
                f"the matrix of {len(corpus):,} pages takes {size:,} bytes: "
                "ask for each page's nearest with --top K, or for all of it with --full"
            )
        if top is not None and (top < 1 or full or len(corpus) < 2):
            raise UsageError("--top takes a number from 1, needs two pages, and excludes --full")
        make_room(url, self.url, overwrite)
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
