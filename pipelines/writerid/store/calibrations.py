"""A generation's calibration: a fact, and a layer of the same name with its arrays."""

from dataclasses import dataclass

from pydantic import BaseModel

from writerid.store.generations import Generation, read_model
from writerid.store.log import Change
from writerid.store.segments import write_arrays
from writerid.store.snapshot import Snapshot
from writerid.store.store import Store
from writerid_core.arrays import Array, Flags
from writerid_core.models.calibration import Calibration

_OF_PAGES = ("cohort", "fitted", "locals")


class Provenance(BaseModel, frozen=True):
    pages: str = ""
    """A digest of the pages and labels that were used, so that no work is done twice."""
    label_rows: int = 0
    """The length of the layer of writers at that time."""
    borrowed_from: str | None = None


@dataclass(frozen=True)
class Kept:
    calibration: Calibration
    cohort: Array
    """The encoding of a page by each of the calibration's writers, then by unlabelled hands."""
    fitted: Flags
    """Which of those pages shaped the model."""
    locals: Array
    """Where the calibration is borrowed: the same for this store's hands."""
    provenance: Provenance


def read_calibration(snapshot: Snapshot, generation: Generation) -> Kept | None:
    name = _name(generation)
    if name not in snapshot.state.layers:
        return None
    arrays = dict(read_model(snapshot.root, snapshot.state.layers[name][-1]))
    pages = {field: arrays.pop(field) for field in _OF_PAGES}
    return Kept(Calibration(**arrays), provenance=Provenance(**snapshot.state.facts[name]), **pages)


def write_calibration(store: Store, generation: Generation, kept: Kept | None) -> None:
    """Replace what there was, or with None only drop it."""
    name = _name(generation)
    change = Change(drop=[name], facts={name: kept and kept.provenance.model_dump()})
    if kept:
        arrays = kept.calibration._asdict() | {field: getattr(kept, field) for field in _OF_PAGES}
        change.add = {name: [write_arrays(store.root, name, arrays)]}
    store.commit(lambda now: change if generation.id in now.all_generations else None)


def confirm_calibration(store: Store, generation: Generation, label_rows: int) -> None:
    """Record that it still holds with this many rows of labels."""
    name = _name(generation)

    def propose(now: Snapshot) -> Change | None:
        fact = now.state.facts.get(name)
        if not fact or fact["label_rows"] == label_rows:
            return None
        return Change(facts={name: fact | {"label_rows": label_rows}})

    store.commit(propose)


def _name(generation: Generation) -> str:
    return f"calibration/{generation.id}"
