"""The rows of a table, matched with the files that they name."""

import re
from collections import defaultdict
from dataclasses import replace

from writerid.sources.folders import folders_at, natural_order
from writerid.sources.references import references
from writerid.sources.scan import PUBLIC_ONLY, Scan, id_suffix, is_web, page_id
from writerid.sources.tables import Table


def match_rows(table: Table, url: str, name: str) -> tuple[list[Scan], list[str], list[str]]:
    """The scans, a note on each row without a file, and the ids of their neighbours with no row."""
    root, remote = url.rpartition("/")[0], url.startswith("s3://")
    rows = list(references(table, url))
    # A table in a bucket is someone else's word, and cannot name this machine's files.
    allowed = "s3://" if remote else ("s3://", "/")
    folders = folders_at({r.url.rpartition("/")[0] for r in rows if r.url.startswith(allowed)})
    scans, unmatched = [], []
    given: dict[str, dict[str, str]] = defaultdict(dict)
    for number, written, address, frame, region, cells in rows:
        at, _, file = address.rpartition("/")
        if (folder := folders.get(at)) and (match := folder.find(file)):
            address, token, layout = folder.describe(match)
            path, place = page_id(name, root, address), folder.sequence.get(match, 0)
        elif is_web(address):
            path, token, layout, place = page_id(name, root, address), address, None, number
            address += PUBLIC_ONLY if remote else ""
        else:
            cause = f"no file {written}" if written else "no path"
            unmatched.append(f"{url}, row {number}: {cause}")
            continue
        volume, sequence = cells.pop("volume", ""), cells.pop("sequence", "")
        placed, volume = bool(volume or sequence), volume or path.rpartition("/")[0]
        scan_id = path + id_suffix(frame, region) if frame or region else path
        if placed:
            given[volume][scan_id] = sequence
        scans.append(
            Scan(scan_id, address, token, name, volume, place, frame, region, layout, cells, placed)
        )
    if given:
        places = {each: n for volume in given.values() for each, n in _places(volume).items()}
        scans = [replace(s, sequence=places[s.id]) if s.placed else s for s in scans]
    named = {scan.url for scan in scans}
    left_out = [
        page_id(name, root, folder.files[file].url)
        for _, folder in sorted(folders.items())
        for file in folder.sequence
        if folder.files[file].url not in named
    ]
    return scans, unmatched, left_out


def _places(given: dict[str, str]) -> dict[str, int]:
    """A volume's own numbers. Failing those, the natural order of its foliation, or of its ids."""
    numbers = {each: re.fullmatch(r"(\d{1,9})(?:[.,]0+)?", given[each]) for each in given}
    known = {each: int(number[1]) for each, number in numbers.items() if number}
    if len(known) < sum(map(bool, given.values())):
        known = {}
    rest = {f"{given[each] or '~'} {each}": each for each in given if each not in known}
    ordered = enumerate(natural_order(rest), max(known.values(), default=0) + 1)
    return known | {rest[key]: place for place, key in ordered}
