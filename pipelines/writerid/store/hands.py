"""Pages grouped by hand. Each way of asking has its own layer, so that it keeps its own ids."""

from pydantic import BaseModel

from writerid.store.log import Change
from writerid.store.segments import write_rows
from writerid.store.snapshot import Snapshot
from writerid_core.arrays import Array, Flags, Ints


class Record(BaseModel, frozen=True):
    """What is known of a grouping beside its rows."""

    layer: str
    method: str
    where: dict[str, list[str]]
    last_id: int
    """The highest id ever given. None is given twice."""


def records(snapshot: Snapshot) -> dict[str, Record]:
    """By layer, oldest first."""
    found = (Record(**fields) for fields in snapshot.facts("hands").values())
    return {record.layer: record for record in found}


def replacement(now: Snapshot, record: Record, keys: Array, hands: Ints, typical: Flags) -> Change:
    """The change that makes these rows the whole of their layer, and the latest grouping."""
    segment = write_rows(now.root, record.layer, {"key": keys, "hand": hands, "typical": typical})
    return Change(
        drop=[record.layer],
        add={record.layer: [segment]},
        facts={record.layer: record.model_dump()},
    )
