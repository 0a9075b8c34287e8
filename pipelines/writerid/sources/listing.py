"""From what a user names to the scans that it stands for. No scan is read."""

import fnmatch
import gc
import glob
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from writerid import storage
from writerid.errors import MissingError, UsageError, WriteridError
from writerid.sources.folders import (
    IMAGE_SUFFIXES,
    Folder,
    folders_at,
    folders_under,
    is_passed_over,
    natural_order,
)
from writerid.sources.rows import match_rows
from writerid.sources.scan import Scan, is_web, page_id, root_name, storable
from writerid.sources.tables import TABLE_SUFFIXES, read_table

_WILDCARD = re.compile(r"[*?[]")


@dataclass
class Listing:
    """The scans of some sources, each once, and what to tell the user about them."""

    scans: list[Scan] = field(default_factory=list)
    roots: dict[str, str] = field(default_factory=dict)
    """The folder or manifest behind each name."""
    unmatched_rows: list[str] = field(default_factory=list)
    """A message for each row without a file, and each canvas without an image."""
    unlabelled: list[str] = field(default_factory=list)
    """Where writers were given: the scans without one, and images that a table leaves out."""
    complete: dict[str, bool] = field(default_factory=dict)
    """For each name, whether a page that is not listed is really gone."""


@dataclass
class _Source:
    name: str
    root: str
    scans: list[Scan]
    whole: bool
    unmatched_rows: Sequence[str] = ()
    left_out: Sequence[str] = ()
    has_writers: bool = False


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Looking for cycles among a million new records would take a third of the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@_collector_paused()
def list_scans(
    sources: Sequence[str],
    *,
    name: str | None = None,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    writer_from: str | None = None,
) -> Listing:
    """List files, folders, globs, S3 prefixes, tables and IIIF manifests."""
    if name is not None and (not name.strip() or "/" in name):
        raise UsageError(f"--name {name!r}: a name is not empty and holds no slash")
    writer_of = _writer_rule(writer_from) if writer_from else None
    listing, labelled = Listing(), set()
    left_out: list[str] = []
    folders: dict[str, Folder] = {}
    for location in sources:
        source = _list_source(location, name, folders)
        if not source.scans:
            detail = "".join(f" ({note})" for note in source.unmatched_rows[:1])
            raise WriteridError(f"{location}: no scans found{detail}")
        if (other := listing.roots.setdefault(source.name, source.root)) != source.root:
            raise UsageError(
                f"{other} and {source.root} would both be named {source.name!r}: "
                "index one of them by itself, with another --name"
            )
        whole = source.whole and not (include or exclude)
        listing.complete[source.name] = whole or listing.complete.get(source.name, False)
        listing.scans += source.scans
        listing.unmatched_rows += source.unmatched_rows
        left_out += source.left_out
        if source.has_writers or writer_of:
            labelled.add(source.name)
    if len(sources) > 1:
        listing.scans = _merged(listing.scans)
    if include or exclude:
        wanted = _filter(include, exclude)
        listing.scans = [scan for scan in listing.scans if wanted(scan.path)]
        left_out = list(filter(wanted, left_out))
    if writer_of:
        listing.scans = [_with_writer(scan, writer_of(scan.path)) for scan in listing.scans]
    if labelled:
        listed = {scan.path for scan in listing.scans} if left_out else set()
        listing.unlabelled = [
            scan.id
            for scan in listing.scans
            if scan.source in labelled and not scan.columns.get("writer")
        ] + [each for each in dict.fromkeys(left_out) if each not in listed]
    return listing


def _list_source(location: str, name: str | None, folders: dict[str, Folder]) -> _Source:
    """``folders`` keeps listings for the next source: a shell turns a glob into many files."""
    if is_web(location):
        return _list_web(location, name)
    url = storage.absolute(location)
    try:
        entry = storage.info(url)
    except MissingError:
        if not _WILDCARD.search(location):
            raise
        return _list_glob(location, name)
    if entry is None:
        root = url.rstrip("/")
        name = name or storable(root_name(root))
        under = folders_under(root)
        scans = [scan for at in under for scan in _scans(name, root, at, under[at])]
        return _Source(name, root, scans, whole=True)
    if url.lower().endswith(".json"):
        return _list_manifest(url, name)
    root, _, file = url.rpartition("/")
    name = name or storable(root_name(root))
    if url.lower().endswith(TABLE_SUFFIXES):
        return _list_table(url, name, root)
    if root not in folders:
        folders |= folders_at([root])
    # On a disk that ignores letter case, the name may have been typed in another.
    file = folders[root].find(file) or file
    folders[root].files.setdefault(file, entry)
    return _Source(name, root, _scans(name, root, root, folders[root], [file]), whole=False)


def _scans(
    name: str, root: str, url: str, folder: Folder, files: Iterable[str] | None = None
) -> list[Scan]:
    volume = page_id(name, root, f"{url}/").rstrip("/")
    scans = []
    for file in folder.sequence if files is None else files:
        address, token, layout = folder.describe(file)
        scan_id, place = f"{volume}/{storable(file)}", folder.sequence.get(file, 0)
        scans.append(Scan(scan_id, address, token, name, volume, place, None, None, layout))
    return scans


def _list_glob(pattern: str, name: str | None) -> _Source:
    fixed = pattern[: _WILDCARD.split(pattern, maxsplit=1)[0].rfind("/") + 1]
    root = storage.absolute(fixed or ".").rstrip("/")
    name = name or storable(root_name(root))
    matched = defaultdict(set)
    for entry in storage.glob(glob.escape(root) + "/" + pattern[len(fixed) :]):
        url, _, file = entry.url.rpartition("/")
        matched[url].add(file)
    urls = [url for url in natural_order(matched) if not is_passed_over(url[len(root) :])]
    scans = []
    for url, folder in folders_at(urls).items():
        scans += _scans(name, root, url, folder, filter(matched[url].__contains__, folder.sequence))
    return _Source(name, root, scans, whole=False)


def _list_web(url: str, name: str | None) -> _Source:
    root, _, file = url.rpartition("/")
    if not file.lower().endswith(IMAGE_SUFFIXES):
        return _list_manifest(url, name)
    name = name or root_name(root)
    return _Source(name, root, [Scan(f"{name}/{file}", url, url, name, name, 1)], whole=False)


def _list_manifest(url: str, name: str | None) -> _Source:
    from writerid.sources.iiif import list_manifest, manifest_name

    name = name or manifest_name(url)
    found = list_manifest(url, name)
    return _Source(name, url, found.scans, found.whole, found.notes)


def _list_table(url: str, name: str, root: str) -> _Source:
    table = read_table(url, ["path"])
    scans, unmatched, left_out = match_rows(table, url, name)
    return _Source(name, root, _merged(scans), True, unmatched, left_out, "writer" in table.header)


def _merged(scans: list[Scan]) -> list[Scan]:
    """Each id once, with all that was said of it."""
    merged: dict[str, Scan] = {}
    for scan in scans:
        if (earlier := merged.setdefault(scan.id, scan)) is not scan:
            said = {column: value for column, value in scan.columns.items() if value}
            for column in said:
                if earlier.columns.get(column, "") not in ("", said[column]):
                    raise WriteridError(
                        f"{scan.id} is listed twice, with {column} {earlier.columns[column]!r} "
                        f"and {scan.columns[column]!r}: keep one row, or give each a region"
                    )
            columns = {**scan.columns, **earlier.columns, **said}
            merged[scan.id] = replace(scan if scan.placed else earlier, columns=columns)
    return list(merged.values())


def _filter(include: Sequence[str], exclude: Sequence[str]) -> Callable[[str], bool]:
    """A pattern matches a file's name, a folder's, or several in a row, below the root."""

    def compiled(patterns: Sequence[str]) -> re.Pattern[str]:
        parts = (fnmatch.translate(f"*/{p.removeprefix('./').strip('/')}/*") for p in patterns)
        return re.compile("|".join(parts), re.IGNORECASE)

    included, excluded = compiled(include), compiled(exclude)

    def wanted(path: str) -> bool:
        relative = f"/{path.partition('/')[2]}/"
        return bool(included.match(relative)) and not (exclude and excluded.match(relative))

    return wanted


def _writer_rule(rule: str) -> Callable[[str], str]:
    if rule == "folder":
        return lambda path: path.split("/")[-2]
    try:
        pattern = re.compile(rule)
    except re.error as error:
        raise UsageError(
            f"--writer-from {rule!r} is neither 'folder' nor a regular expression ({error})"
        ) from error
    group = pattern.groupindex.get("writer", min(pattern.groups, 1))

    def writer(path: str) -> str:
        match = pattern.search(path.partition("/")[2] if "/" in rule else path.rpartition("/")[2])
        return (match[group] or "") if match else ""

    return writer


def _with_writer(scan: Scan, writer: str) -> Scan:
    if not writer or scan.columns.get("writer"):
        return scan
    return replace(scan, columns={**scan.columns, "writer": writer})
