"""The ink stage: each scan is read once, and its writing stored."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from writerid.errors import MissingError, UnavailableError, UnreachableError, WriteridError
from writerid.methods.recipes import ink_layer, ink_of
from writerid.settings import Settings
from writerid.sources.pages import FailedPage, Page, read_ahead
from writerid.sources.scan import storable
from writerid.stages.plan import Reading
from writerid.stages.workers import Crash, Workers
from writerid.store.ink import empty_row, ink_row
from writerid.store.log import Change
from writerid.store.schema import Outcome, key_of, page_keys, to_stored
from writerid.store.segments import Segment, as_columns, require_store, write_rows
from writerid.store.snapshot import Snapshot
from writerid.store.store import Store
from writerid_core.ink.recipe import NoWritingError

log = logging.getLogger("writerid")

_OUTAGES_TO_GIVE_UP = 3


@dataclass
class InkTally:
    """What became of the pages that a run read."""

    counts: Counter[str] = field(default_factory=Counter)
    failures: list[dict[str, str]] = field(default_factory=list)
    deferred: list[dict[str, str]] = field(default_factory=list)
    """Scans that were out of reach. Nothing is recorded of them, so the next run tries again."""

    def fail(self, page: str, reason: str) -> None:
        log.warning("%s failed: %s", page, reason)
        self.counts["failed"] += 1
        self.failures.append({"page": page, "reason": reason})


@dataclass
class _Result:
    pages: list[dict[str, Any]] = field(default_factory=list)
    empty: set[int] = field(default_factory=set)
    ink: list[Segment] = field(default_factory=list)
    deferred: list[dict[str, str]] = field(default_factory=list)
    outage: str = ""


def read_scans(
    store: Store, workers: Workers, readings: list[Reading], settings: Settings, tally: InkTally
) -> None:
    """Read scans in batches, and commit each batch as it finishes."""
    if not readings:
        return
    before, outages = store.snapshot(), 0
    earlier = _EarlierPages(before, readings)
    batches = workers.batches(readings)
    for wave in workers.isolating("ink", _read_batch, batches, store.root, settings):
        results = [_crashed(b[0], r) if isinstance(r, Crash) else r for b, r in wave]
        if rows := [row for result in results for row in result.pages]:
            pages = write_rows(store.root, "pages", as_columns(rows + earlier.dropped_by(rows)))
            ink = [segment for result in results for segment in result.ink]
            store.commit(Change(add={ink_layer(settings): ink, "pages": [pages]}))
        for result in results:
            earlier.count(result, ink_layer(settings), tally)
            tally.deferred += result.deferred
            outages = outages + 1 if result.outage and not result.pages else 0
            if outages == _OUTAGES_TO_GIVE_UP:
                raise UnreachableError(result.outage)


class _EarlierPages:
    """What the store held of these scans when the run began."""

    def __init__(self, snapshot: Snapshot, readings: Sequence[Reading]) -> None:
        self._snapshot, self._pages = snapshot, snapshot.pages
        self._of_scan: dict[str, list[int]] = {
            each.listed_as: [] for each in readings if each.listed_as == each.scan.id
        }
        for number, scan in enumerate(self._pages.column("scan").tolist()):
            if scan in self._of_scan:
                self._of_scan[scan].append(number)

    def dropped_by(self, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Rows for the frames that a changed file no longer has."""
        held = [n for scan in {row["scan"] for row in rows} for n in self._of_scan.get(scan, ())]
        numbers = np.array(held, np.int64)
        keys = np.array([row["key"] for row in rows], np.uint64)
        dropped = numbers[~np.isin(self._pages.column("key", numbers), keys)]
        return self._pages.rewritten(dropped, Outcome.GONE)

    def count(self, result: _Result, ink: str, tally: InkTally) -> None:
        for row in result.pages:
            number = self._pages.find([row["id"]])
            if row["outcome"] == Outcome.FAILED:
                tally.fail(row["id"], row["reason"])
            elif number[0] >= 0 and self._had(number, row["content"], ink):
                tally.counts["unchanged"] += 1
            elif row["content"] in result.empty:
                tally.counts["empty"] += 1
            else:
                tally.counts["updated" if number[0] >= 0 else "added"] += 1

    def _had(self, number: Any, content: int, ink: str) -> bool:
        before = self._pages.column("content", number)
        return int(before[0]) == content and self._snapshot.layer(ink).find(before)[0] >= 0


def _read_batch(readings: list[Reading], root: str, settings: Settings) -> _Result:
    require_store(root)
    result, inks = _Result(), []
    files = read_ahead([reading.scan for reading in readings])
    for reading in readings:
        try:
            if result.outage:
                raise UnavailableError(result.outage)
            found = [_extract(page, reading, settings) for page in next(files)]
        except (MissingError, UnavailableError) as error:
            result.deferred.append({"page": reading.scan.id, "reason": storable(str(error))})
            result.outage = str(error) if isinstance(error, UnreachableError) else result.outage
        except WriteridError:
            raise
        except Exception as error:
            result.pages += _crashed(reading, Crash(describe(error))).pages
        else:
            result.pages += [row for row, _ in found]
            inks += [ink for _, ink in found if ink]
    if inks:
        result.ink = [write_rows(root, ink_layer(settings), as_columns(inks))]
        result.empty = {ink["key"] for ink in inks if ink["reason"]}
    return result


def content_of(page: Page, text: str) -> int:
    return key_of(page.key + text.encode())


def _extract(
    page: Page | FailedPage, reading: Reading, settings: Settings
) -> tuple[dict[str, Any], dict[str, Any] | None]:
    """A page's row in the index, and its row of ink."""
    if isinstance(page, Page):
        text = reading.scan.columns.get("word", "") if settings.kind == "word" else ""
        content = content_of(page, text)
        row = _page_row(page, reading) | {
            "content": content,
            "sha256": [*bytes.fromhex(page.sha256)],
        }
        try:
            return row, ink_row(
                content,
                replace(ink_of(page.grey, page.lines, settings), text=text),
                page.grey.shape,
            )
        except NoWritingError as error:
            return row, empty_row(content, str(error), page.grey.shape)
        except Exception as error:  # one bad page never stops a run
            page = FailedPage(page.id, page.frame, describe(error))
    failure = {"outcome": Outcome.FAILED, "reason": storable(page.reason)}
    return _page_row(page, reading) | failure, None


def describe(error: Exception) -> str:
    return f"it cannot be processed ({type(error).__name__}: {error})"


def _crashed(reading: Reading, crash: Crash) -> _Result:
    page = FailedPage(reading.scan.id, reading.scan.frame or 0, crash.reason)
    return _Result([_extract(page, reading, Settings())[0]])


def _page_row(page: Page | FailedPage, reading: Reading) -> dict[str, Any]:
    scan = reading.scan
    return {
        "key": int(page_keys([page.id])[0]),
        "id": page.id,
        "scan": reading.listed_as,
        "url": to_stored(scan.url),
        "layout": to_stored(scan.layout or ""),
        "token": to_stored(scan.token),
        "frame": page.frame,
        "region": scan.region or (0, 0, 0, 0),
        "sha256": [0] * 32,
        "content": 0,
        "outcome": Outcome.READ,
        "reason": "",
    }
