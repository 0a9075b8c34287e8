"""Same hand or not."""

from dataclasses import dataclass, field

from writerid.api.judging import Basis, Distributions, Verdict
from writerid.api.named import only
from writerid.api.queries import Query, Upload, resolve
from writerid.api.session import Location, Session, flattened
from writerid.stages.corpus import Corpus, Where


@dataclass(frozen=True)
class Verification:
    a: str
    b: str
    method: str
    distance: float
    verdict: Verdict
    sentence: str
    """The verdict in plain words."""
    log10_lr: float | None = None
    """How many powers of ten likelier this likeness is from one writer than from two."""
    same_writer: bool | None = None
    rarity: float | None = None
    """The share of the store's other pages that are at least as near to either."""
    caveats: list[str] = field(default_factory=list)
    calibration: Basis | None = None
    distributions: Distributions | None = None


class Verifying(Session):
    def verify(
        self,
        a: Location | Upload,
        b: Location | Upload,
        *,
        where: Where = None,
        method: str | None = None,
        features: str | None = None,
        metric: str | None = None,
    ) -> Verification:
        """Weigh whether one hand wrote both. A region is written ``name@x,y,w,h``."""
        corpus = Corpus.select(self.store.snapshot(), method, features, metric, where)
        first, second = (_one(corpus, what) for what in flattened([a, b]))
        rows = (corpus.measure.prepare(query.encoding) for query in (first, second))
        distance = float(corpus.measure.distances(*rows)[0, 0])
        sentence = "This store has no calibration."
        return Verification(
            first.name, second.name, corpus.method.name, distance, "uncalibrated", sentence
        )


def _one(corpus: Corpus, what: str | Upload) -> Query:
    return only(resolve(corpus, what), what.name if isinstance(what, Upload) else what)
