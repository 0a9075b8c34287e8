"""What a question is about: a page of the store, an image, or a region of either."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from writerid.api.named import only, parse_name, read_file
from writerid.api.session import Location, flattened
from writerid.methods.base import Encodings, joined
from writerid.methods.recipes import ink_of
from writerid.sources.pages import FailedPage, Page, decode_frames
from writerid.sources.scan import Region, id_suffix
from writerid.stages.corpus import Corpus
from writerid.stages.threads import one_blas_thread
from writerid.store.ink import InkBatch
from writerid.store.pages import STATUSES
from writerid_core.arrays import Array, Flags
from writerid_core.ink.amount import amount_of_writing
from writerid_core.ink.fingerprint import fingerprint
from writerid_core.ink.page import Ink
from writerid_core.ink.recipe import NoWritingError
from writerid_core.ink.region import ink_within
from writerid_core.matching.copies import copies_of


@dataclass(frozen=True)
class Upload:
    """An image file that is in memory. Its name may end in ``#frame`` and ``@x,y,w,h``."""

    name: str
    data: bytes


@dataclass(frozen=True)
class Query:
    name: str
    encoding: Encodings
    """A batch of one."""
    amount: float
    """How much writing there is."""
    fingerprints: Array
    """One for each page that it was made from."""
    pages: tuple[int, ...] = ()
    """The store's pages that it was made from."""
    ink: Ink | None = None
    """Where it is not a whole page of the store."""
    sha256: str = ""

    def copies_among(self, corpus: Corpus) -> Flags:
        """Which of these pages are copies of a scan that the query was made from."""
        pages = corpus.snapshot.pages
        held = pages.ink("fingerprint", corpus.pages)
        own = pages.column("content", np.array(self.pages, np.int64))
        same_file = np.isin(pages.column("content", corpus.pages), own)
        return np.asarray(
            same_file | np.any([copies_of(f, held) for f in self.fingerprints], axis=0)
        )


def resolve(
    corpus: Corpus, what: str | Upload, region: Region | None = None
) -> Iterator[Query | FailedPage]:
    """A page id comes before a file of the same name. A file gives a query for each frame."""
    if isinstance(what, Upload):
        path, frame, written = parse_name(what.name)
        frames = decode_frames(what.data, path, frame)
        return (_from_image(corpus, page, written or region) for page in frames)
    pages = corpus.snapshot.pages
    if (number := int(pages.find([what])[0])) >= 0:
        return iter([_from_store(corpus, number, region)])
    path, frame, written = parse_name(what)
    region = written or region
    if (number := int(pages.find([path + id_suffix(frame, None)])[0])) >= 0:
        return iter([_from_store(corpus, number, region)])
    found = read_file(path, frame, "neither a page of the store nor a file")
    return (_from_image(corpus, page, region) for page in found)


def resolve_one(corpus: Corpus, what: Location | Upload) -> Query:
    """The one page that is meant, or an error."""
    (named,) = flattened([what])
    return only(resolve(corpus, named), named.name if isinstance(named, Upload) else named)


def pooled(corpus: Corpus, queries: Sequence[Query]) -> Query:
    """Several pages of one hand as one query."""
    return Query(
        name=" + ".join(query.name for query in queries),
        encoding=corpus.method.pool(joined([query.encoding for query in queries])),
        amount=sum(query.amount for query in queries),
        fingerprints=np.concatenate([query.fingerprints for query in queries]),
        pages=tuple(page for query in queries for page in query.pages),
    )


def stored_ink(corpus: Corpus, number: int) -> Ink:
    content = corpus.snapshot.pages.column("content", np.array([number]))
    return InkBatch.of(corpus.snapshot.ink, content)[0]


def _from_store(corpus: Corpus, number: int, region: Region | None) -> Query | FailedPage:
    pages, one = corpus.snapshot.pages, np.array([number])
    page, name = replace(corpus, pages=one), pages.column("id", one)[0]
    if page.rows[0] < 0:
        why = pages.reasons(one)[0] or "the next `index` encodes it"
        return FailedPage(name, 0, f"the page is {STATUSES[pages.status[number]]}: {why}")
    whole = Query(
        name=name,
        encoding=page.vectors.read(),
        amount=float(pages.ink("amount", one)[0]),
        fingerprints=pages.ink("fingerprint", one),
        pages=(number,),
        sha256=pages.column("sha256", one).tobytes().hex(),
    )
    if region is None:
        return whole
    x, y = np.subtract(region[:2], pages.column("region", one)[0, :2])
    ink = ink_within(stored_ink(corpus, number), y, x, region[3], region[2])
    if ink is None:
        return FailedPage(name + id_suffix(None, region), 0, "no handwriting in this region")
    part = _from_ink(corpus, name + id_suffix(None, region), ink, whole.sha256, whole.fingerprints)
    return replace(part, pages=whole.pages)


def _from_image(
    corpus: Corpus, page: Page | FailedPage, region: Region | None
) -> Query | FailedPage:
    if isinstance(page, FailedPage):
        return page
    name = page.id + id_suffix(None, region)
    try:
        whole = ink_of(page.grey, page.lines, corpus.generation.settings)
    except NoWritingError as error:
        return FailedPage(name, page.frame, f"no handwriting: {error}")
    ink = ink_within(whole, region[1], region[0], region[3], region[2]) if region else whole
    if ink is None:
        return FailedPage(name, page.frame, "no handwriting in this region")
    marks = fingerprint(whole.mask, whole.to_scan, page.grey.shape)[None]
    return _from_ink(corpus, name, ink, page.sha256, marks)


def _from_ink(corpus: Corpus, name: str, ink: Ink, sha256: str, fingerprints: Array) -> Query:
    corpus.require_current()
    with one_blas_thread():
        encoding = corpus.method.encode([ink], corpus.model)
    return Query(name, encoding, amount_of_writing(ink), fingerprints, (), ink, sha256)
