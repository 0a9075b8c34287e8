"""Commands that put a question to a store."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from writerid.cli.app import Json, Rerank, Scheduler, Store, Workers, app, comparing
from writerid.cli.terminal import opened, percent, say, show, some, table
from writerid.cli.verifying import describe_basis

if TYPE_CHECKING:
    from writerid.api.evaluating import Evaluation
    from writerid.api.searching import Found, Hit

_SCORES = {
    "top1": ("Top-1", "the first hit is right"),
    "top10": ("Top-10", "one of the first ten is"),
    "map": ("mAP", "mean average precision"),
    "eer": ("EER", "equal error rate of pairs"),
}
_RATIO = "log10 LR", "+2 is 100 times likelier from one writer than from two; -2 is the reverse."
_DEVIATIONS = "SDs nearer", "standard deviations nearer to the query than the other pages are."
_LEFT_OUT = {
    "no_other_page": "queries with no other page by their writer",
    "copies": "copies of other scans",
    "unlabelled": "pages that lack a writer or, in a split, a role",
    "not_indexed": "labelled pages that are empty, failed or pending",
}


@app.command()
@comparing
def search(
    queries: Annotated[
        list[str], Argument(metavar="QUERY", help="Page ids, or images, folders and globs.")
    ],
    store: Store,
    top: Annotated[int, Option(metavar="K", help="How many hits.")] = 10,
    by: Annotated[Literal["page", "writer", "volume"], Option(help="What a hit is.")] = "page",
    region: Annotated[
        str | None, Option(metavar="X,Y,W,H", help="Only this part of the scan.")
    ] = None,
    together: Annotated[bool, Option("--together", help="The queries are one hand.")] = False,
    other_volumes: Annotated[
        bool, Option("--other-volumes", help="None from the query's volume; one from each other.")
    ] = False,
    rerank: Rerank = False,
    json: Json = False,
    **choice: Any,
) -> None:
    """Find the nearest pages, writers or volumes."""
    with opened(store) as collection:
        found = collection.search(
            queries,
            top=top,
            by=by,
            region=region,
            together=together,
            other_volumes=other_volumes,
            rerank=rerank,
            **choice,
        )
    show(found, json, _describe_hits)
    if any(result.error for result in found.results):
        raise typer.Exit(3)


def _describe_hits(found: "Found") -> None:
    def note(hit: "Hit") -> str:
        copies = f"also as {', '.join(hit.copies)}" if hit.copies else ""
        verdict = {"same scan": "the query's own scan", "uncalibrated": ""}
        return "; ".join(filter(None, [verdict.get(hit.verdict, hit.verdict), copies]))

    def weight(hit: "Hit") -> str:
        value = hit.log10_lr if found.calibration else hit.deviations
        return "" if value is None else f"{value:+.1f}"

    measure, meaning = _RATIO if found.calibration else _DEVIATIONS
    for result in found.results:
        if result.error or not result.hits:
            say(f"{result.query}: {result.error or 'no other page to compare it with'}")
            continue
        rows = [
            (rank, hit.page, hit.writer, f"{hit.distance:.4f}", weight(hit), note(hit))
            for rank, hit in enumerate(result.hits, 1)
        ]
        table(["#", "Page", "Writer", "Distance", measure, ""], rows, title=result.query)
        some("Copies of the query, left out", result.copies)
        if result.identification:
            say(result.identification.sentence)
            say("")
    if any(result.hits for result in found.results):
        say(f"{measure}: {meaning}")
    describe_basis(found.calibration, found.caveats)


@app.command()
@comparing
def evaluate(
    store: Store,
    protocol: Annotated[
        Literal["leave-one-out", "split"], Option(help="A split follows the `role` column.")
    ] = "leave-one-out",
    by: Annotated[str | None, Option(metavar="COLUMN", help="Also score each value apart.")] = None,
    pool: Annotated[
        str | None, Option(metavar="COLUMN", help="A writer's images with one value are a sample.")
    ] = None,
    report: Annotated[
        str | None, Option(metavar="FILE", help="Also write curves and misses as one HTML file.")
    ] = None,
    rerank: Rerank = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    json: Json = False,
    **choice: Any,
) -> None:
    """Score a method against the labels."""
    with opened(store, workers, scheduler) as collection:
        result = collection.evaluate(
            protocol=protocol, by=by, pool=pool, report=report, rerank=rerank, **choice
        )
    show(result, json, describe_evaluation)
    if report and not json:
        say(f"Wrote {report}.")


def describe_evaluation(result: "Evaluation") -> None:
    rows = [
        (
            name,
            percent(getattr(result, key)),
            " to ".join(map(percent, result.intervals[key])),
            what,
        )
        for key, (name, what) in _SCORES.items()
    ]
    rows += [
        (f"Hard Top-{k}", percent(rate), "", f"the first {k} are all right")
        for k, rate in result.hard_top.items()
        if rate is not None
    ]
    title = (
        f"{result.method}{', reranked' if result.reranked else ''}, {result.protocol}: "
        f"{result.queries:,} queries, {result.pages:,} pages, {result.writers:,} writers"
    )
    table(["Score", "Value", "95% interval", ""], rows, title)
    if result.by:
        keys = ("top1", "top10", "map")
        groups = [
            (value or "(none)", f"{scores['queries']:,}", *(percent(scores[k]) for k in keys))
            for value, scores in result.by.items()
        ]
        table(["", "Queries", *(_SCORES[key][0] for key in keys)], groups)
    if left := [f"{n:,} {_LEFT_OUT[why]}" for why, n in result.left_out.items() if n]:
        say(f"Left out: {'; '.join(left)}.")
