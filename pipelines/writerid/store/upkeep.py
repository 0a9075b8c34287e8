"""Keeping a store sound and small: merging, checking, collecting rubbish, copying."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from writerid import storage
from writerid.errors import DamagedStoreError, MissingError, WriteridError
from writerid.store.layer import Layer
from writerid.store.log import Change, State, Swap
from writerid.store.schema import columns_of
from writerid.store.segments import MARKER, Segment, readers, write_rows
from writerid.store.snapshot import Snapshot
from writerid.store.store import Store
from writerid_core.arrays import Array

_LARGEST_BYTES = 96 * 2**20
_LARGEST_ROWS = 200_000
_FEWEST_TO_MERGE = 8


@dataclass(frozen=True)
class Merge:
    """Rewrite neighbouring segments as one, without outdated rows or the keys in ``dead``."""

    root: str
    layer: str
    segments: Sequence[Segment]
    dead: Array | None = None

    def run(self) -> Swap:
        layer = Layer(self.root, self.layer, self.segments)
        rows = layer.current
        if self.dead is not None:
            rows = rows[~np.isin(layer.column("key")[rows], self.dead)]
        swap = Swap(layer=self.layer, old=[segment.name for segment in self.segments])
        if len(rows):
            columns = {name: layer.locate(name, rows).read() for name in columns_of(self.layer)}
            swap.new = [write_rows(self.root, self.layer, columns)]
        return swap


def merges(snapshot: Snapshot) -> Iterator[Merge]:
    """Runs of small segments. A row is rewritten only when its segment would double at least."""
    for layer, segments in snapshot.state.layers.items():
        if not segments[0].rows:
            continue
        for run in _runs(segments):
            while run and 2 * run[0].rows > sum(segment.rows for segment in run):
                run.pop(0)
            if len(run) >= _FEWEST_TO_MERGE:
                yield Merge(snapshot.root, layer, run)


def _runs(segments: Sequence[Segment]) -> Iterator[list[Segment]]:
    run: list[Segment] = []
    size = rows = 0
    for segment in segments:
        size, rows = size + segment.size, rows + segment.rows
        if size > _LARGEST_BYTES or rows > _LARGEST_ROWS:
            yield run
            run, size, rows = [], segment.size, segment.rows
        run.append(segment)
    yield run


def vacuum(store: Store) -> None:
    """Rewrite the segments that hold ink or vectors of pages that are no longer in the store."""
    snapshot = store.snapshot()
    wanted = snapshot.pages.column("content")
    swaps = []
    for name, segments in snapshot.state.layers.items():
        if name.startswith(("ink/", "vectors/", "features/")):
            keys = snapshot.layer(name).column("key")
            edges = np.cumsum([segment.rows for segment in segments])[:-1]
            parts = zip(np.split(keys, edges), np.split(~np.isin(keys, wanted), edges), strict=True)
            for segment, (held, dead) in zip(segments, parts, strict=True):
                if dead.any():
                    swaps.append(Merge(store.root, name, [segment], held[dead]).run())

    def unless_pages_changed(now: Snapshot) -> Change | None:
        same = np.isin(now.pages.column("content"), wanted).all()
        return Change(swap=swaps) if swaps and same else None

    store.commit(unless_pages_changed)


def rubbish(store: Store, grace_seconds: float) -> list[storage.Entry]:
    """Files that no commit within the grace period refers to, and that are older than it."""
    cutoff = time.time() - grace_seconds
    files = storage.walk(store.root)  # before the log: what is committed meanwhile is then seen
    spared, before = set[str](), State()
    for commit, state in store.log.history():
        if commit.time >= cutoff and (commit.drop or commit.swap):
            spared |= _segment_names(before)
        before = state
    spared |= _segment_names(before)
    checkpoints = sorted(f.url for f in files if _place(store, f)[0] == "checkpoints")

    def is_rubbish(file: storage.Entry) -> bool:
        folder, name = _place(store, file)
        if folder == "segments":
            return name not in spared
        return name.endswith(".part") or (folder == "checkpoints" and file.url < checkpoints[-1])

    return [file for file in files if file.modified < cutoff and is_rubbish(file)]


def _segment_names(state: State) -> set[str]:
    return {segment.name for segments in state.layers.values() for segment in segments}


def _place(store: Store, file: storage.Entry) -> tuple[str, str]:
    folder, name, *_ = [*file.url[len(store.root) + 1 :].replace("\\", "/").split("/"), ""]
    return folder, name


def damaged_segments(store: Store) -> list[tuple[str, Segment, str]]:
    """Read the whole log and every array. Returns the layer, segment and fault of each bad one."""
    deque(store.log.history(), maxlen=0)
    damaged = []
    for layer, segments in store.snapshot().state.layers.items():
        for segment in segments:
            try:
                segment.verify(store.root)
            except DamagedStoreError as error:
                damaged.append((layer, segment, str(error.__cause__)))
    return damaged


def copy_store(store: Store, target: str) -> list[storage.Entry]:
    """Copy a store as of its latest commit. The copy is not a store until it is whole."""
    state = store.snapshot().state
    live, last = _segment_names(state), f"{state.commit:010}.json"

    def is_needed(file: storage.Entry) -> bool:
        folder, name = _place(store, file)
        if folder == "segments":
            return name in live
        return folder in ("log", "checkpoints") and name.endswith(".json") and name <= last

    def send(url: str) -> None:
        storage.write({target + url[len(store.root) :].replace("\\", "/"): storage.read(url)})

    everything = storage.walk(store.root)
    ours = {file.url[len(store.root) :] for file in everything} - {f"/{MARKER}"}
    with suppress(MissingError):  # what an interrupted copy left is ours to finish
        if any(file.url[len(target) :] not in ours for file in storage.walk(target)):
            raise WriteridError(f"{target} is not empty; choose another place")
    files = list(filter(is_needed, everything))
    list(readers.map(send, [file.url for file in files]))
    send(f"{store.root}/{MARKER}")
    return files
