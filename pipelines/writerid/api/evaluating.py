"""Scoring a method against the labels."""

from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np

from writerid.api.scorecard import report_url, write_report
from writerid.api.session import Location, Session
from writerid.errors import UsageError, WriteridError
from writerid.stages.compare import Vectors, reranked
from writerid.stages.corpus import Corpus, Where
from writerid.stages.pooling import pool_samples
from writerid.stages.scoring import score
from writerid.stages.workers import Workers
from writerid_core.arrays import Flags, Ints
from writerid_core.evaluation.scores import Scores

Protocol = Literal["leave-one-out", "split"]

_CMC_RANKS = 100
_ROC_POINTS = 200


@dataclass(frozen=True)
class Evaluation:
    """Rates are fractions."""

    method: str
    protocol: str
    reranked: bool
    pages: int
    writers: int
    queries: int
    top1: float
    top10: float
    map: float
    eer: float
    hard_top: dict[str, float | None]
    """By k: of the queries with k other pages or more, those whose first k are all right."""
    intervals: dict[str, tuple[float, float]]
    """95% intervals, from resampling writers."""
    left_out: dict[str, int]
    """Queries with no other page by their writer; copies; unlabelled pages; and labelled pages
    that are empty, failed or pending."""
    by: dict[str, dict[str, float]] = field(repr=False)
    """The queries' scores for each value of a column."""
    cmc: list[float] = field(repr=False)
    """Top-1, Top-2 and so on."""
    roc: dict[str, list[float]] = field(repr=False)
    ranks: dict[str, int] = field(repr=False)
    """Each query's rank of the first right answer."""


@dataclass(frozen=True)
class Trial:
    """Labelled pages, each scan once, in a fixed order: any references, then the queries."""

    corpus: Corpus
    references: int
    """How many are references. With none, each query is put to all the others."""
    pools: Vectors | None = None
    """Encodings other than the stored ones, as where a page stands for a sample of several."""

    @classmethod
    def of(cls, corpus: Corpus, protocol: Protocol) -> Self:
        corpus = corpus[corpus.codes("writer") >= 0].in_id_order()
        if not len(corpus):
            raise WriteridError("no page has a writer; give them with `label` or --writer-from")
        if protocol == "leave-one-out":
            return cls(corpus.without_copies(), 0)
        if protocol != "split":
            raise UsageError("--protocol is 'leave-one-out' or 'split'")
        roles = np.strings.lower(corpus.label("role"))
        if unknown := set(roles.tolist()) - {"reference", "query", ""}:
            raise WriteridError(f"a role is 'reference' or 'query', not '{min(unknown)}'")
        return cls.split(corpus[roles == "reference"], corpus[roles == "query"])

    @classmethod
    def split(cls, references: Corpus, queries: Corpus) -> Self:
        corpus = references.followed_by(queries).without_copies()
        count = int(np.isin(corpus.pages, references.pages).sum())
        if not 0 < count < len(corpus):
            raise WriteridError("a split needs labelled pages as references, and others as queries")
        return cls(corpus, count)

    def pooled(self, samples: Ints) -> Self:
        """A writer's pages with the same number and role, as one. A page with -1 stays alone."""
        places = np.arange(len(samples))
        own = np.where(samples < 0, -1 - places, samples)
        keys = np.column_stack([self.corpus.codes("writer"), places < self.references, own])
        firsts, pools = pool_samples(self.corpus, keys)
        return type(self)(self.corpus[firsts], int((firsts < self.references).sum()), pools)

    def only(self, kept: Flags) -> Self:
        """Some of its pages, in the roles that they have."""
        references = int(kept[: self.references].sum())
        if self.references and not references:  # that would mean leave-one-out
            kept = np.zeros_like(kept)
        return type(self)(self.corpus[kept], references)

    def scored_writers(self) -> Ints:
        """The writers who have a query, and another page to find."""
        writers = self.corpus.codes("writer")
        if self.references:
            return np.intersect1d(writers[: self.references], writers[self.references :])
        return np.flatnonzero(np.bincount(writers) > 1)

    @property
    def queries(self) -> Corpus:
        return self.corpus[self.references :]

    def score(self, workers: Workers, rerank: bool = False) -> Scores:
        measure, writers, at = self.corpus.measure, self.corpus.codes("writer"), self.references
        if len(np.unique(writers)) < 2:
            raise WriteridError("scores need pages by two writers at least")
        vectors: Vectors = self.pools or self.corpus.vectors
        if rerank:
            vectors = reranked(workers, measure, vectors)
        references = (vectors[:at], writers[:at]) if at else None
        return score(workers, measure, (vectors[at:], writers[at:]), references)


class Evaluating(Session):
    def evaluate(
        self,
        *,
        protocol: Protocol = "leave-one-out",
        rerank: bool = False,
        by: str | None = None,
        pool: str | None = None,
        report: Location | None = None,
        where: Where = None,
        method: str | None = None,
        features: str | None = None,
        metric: str | None = None,
    ) -> Evaluation:
        """Identification and verification scores of the labelled pages.

        ``split`` puts the pages whose `role` is `query` to those whose role is `reference`.
        ``by`` also scores the queries apart for each value of a column. ``pool`` makes one
        sample of a writer's images that share a value of a column. ``report`` is an HTML file to
        write, with the curves, each of the thesis's features, and the worst misses.
        """
        url = report_url(report, self.url) if report else None
        corpus = Corpus.select(self.store.snapshot(), method, features, metric, where)
        unpooled = Trial.of(corpus, protocol)
        trial = unpooled.pooled(unpooled.corpus.codes(pool)) if pool else unpooled
        groups = trial.queries.label(by) if by else None
        with self._workers() as workers:
            scores = trial.score(workers, rerank)

        pages = corpus.snapshot.pages
        labelled = int((corpus.codes("writer") >= 0).sum())
        with_role = (
            labelled
            if protocol != "split"
            else int(((corpus.codes("writer") >= 0) & (corpus.codes("role") >= 0)).sum())
        )
        ranks = scores.first_rank
        result = Evaluation(
            method=corpus.method.name,
            protocol=protocol,
            reranked=rerank,
            pages=len(trial.corpus),
            writers=len(np.unique(trial.corpus.codes("writer"))),
            queries=len(ranks),
            top1=scores.top(1),
            top10=scores.top(10),
            map=scores.mean_average_precision,
            eer=scores.equal_error_rate,
            hard_top={str(k): scores.hard_top(k) for k in (2, 3, 4)},
            intervals=scores.intervals(trial.queries.codes("writer")),
            left_out={
                "no_other_page": int((~scores.scored).sum()),
                "copies": with_role - len(unpooled.corpus),
                "unlabelled": len(corpus) - with_role,
                "not_indexed": int((pages.matching(where) & (pages.label("writer") != "")).sum())
                - labelled,
            },
            by={} if groups is None else _by_group(scores, groups[scores.scored].tolist()),
            cmc=[scores.top(k) for k in range(1, min(_CMC_RANKS, len(trial.corpus)) + 1)],
            roc=_thinned_roc(scores),
            ranks=dict(zip(trial.queries.ids[scores.scored].tolist(), ranks.tolist(), strict=True)),
        )
        if url:
            with self._workers() as workers:
                write_report(url, workers, unpooled, result)
        return result


def _by_group(scores: Scores, values: list[str]) -> dict[str, dict[str, float]]:
    names, groups, sizes = np.unique(values, return_inverse=True, return_counts=True)
    means = {name: np.bincount(groups, each) / sizes for name, each in scores.per_query.items()}
    return {
        str(name): {"queries": int(sizes[i])} | {key: float(mean[i]) for key, mean in means.items()}
        for i, name in enumerate(names)
    }


def _thinned_roc(scores: Scores) -> dict[str, list[float]]:
    """Points spaced evenly along the curve, as it looks on logarithmic axes."""
    false_accepts, false_rejects = scores.roc
    along = np.log(false_accepts + 1e-6) - np.log(false_rejects + 1e-4)
    points = np.unique(np.searchsorted(along, np.linspace(along[0], along[-1], _ROC_POINTS)))
    return {"far": false_accepts[points].tolist(), "frr": false_rejects[points].tolist()}
