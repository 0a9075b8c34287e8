"""Pages grouped by hand. Each way of asking has its own layer, so that it keeps its own ids."""

import numpy as np
from pydantic import BaseModel

from writerid.store.log import Change
from writerid.store.segments import write_rows
from writerid.store.snapshot import Snapshot
from writerid.store.store import Store
from writerid_core.arrays import Array, Flags, Ints
from writerid_core.matching.partitions import lasting_ids


class Record(BaseModel, frozen=True):
    """What is known of a grouping beside its rows."""

    layer: str
    method: str
    where: dict[str, list[str]]
    last_id: int = 0
    """The highest id ever given. None is given twice."""


def latest_record(snapshot: Snapshot) -> Record | None:
    known = list(snapshot.facts("hands").values())
    return Record(**known[-1]) if known else None


def write_hands(store: Store, record: Record, keys: Array, groups: Ints, typical: Flags) -> None:
    """Make these groups the whole of their layer, under their earlier ids, and the latest."""

    def propose(now: Snapshot) -> Change | None:
        layer = now.layer(record.layer)
        last_id = Record(**now.state.facts.get(record.layer, dict(record))).last_id
        ids = lasting_ids(groups, layer.lookup("hand", keys), last_id)
        revised = record.model_copy(update={"last_id": max(last_id, int(ids.max()))})
        rows: dict[str, Array] = {"key": keys, "hand": ids, "typical": typical}
        if latest_record(now) == revised and all(
            np.array_equal(layer.column(name), values) for name, values in rows.items()
        ):
            return None
        return Change(
            drop=[record.layer],
            add={record.layer: [write_rows(now.root, record.layer, rows)]},
            facts={record.layer: revised.model_dump()},
        )

    store.commit(propose)
