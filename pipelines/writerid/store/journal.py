"""The journal of findings: labels that were set by hand, with what they replaced."""

from pydantic import BaseModel

from writerid.store.log import Change
from writerid.store.snapshot import Snapshot


class Edit(BaseModel, frozen=True):
    """Some pages went from one value of a column to another."""

    column: str
    before: str
    after: str
    pages: list[str]


class Finding(BaseModel, frozen=True):
    id: int
    time: str
    summary: str
    edits: list[Edit]
    undone: bool = False

    def written(self) -> Change:
        return Change(facts={f"finding/{self.id}": self.model_dump()})


def journal(snapshot: Snapshot) -> dict[int, Finding]:
    """By id, oldest first."""
    found = sorted(snapshot.facts("finding").items(), key=lambda fact: int(fact[0]))
    return {int(id): Finding(**fields) for id, fields in found}
