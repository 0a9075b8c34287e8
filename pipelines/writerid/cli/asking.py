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

_SCORES = {"top1": "Top-1", "top10": "Top-10", "map": "mAP", "eer": "EER"}
_LEFT_OUT = {
    "no_other_page": "queries with no other page by their writer",
    "copies": "copies of other scans",
    "unlabelled": "unlabelled pages",
    "not_indexed": "labelled pages that are empty, failed or pending",
}


@app.command()
@comparing
def search(
    queries: Annotated[list[str], Argument(metavar="QUERY...", help="Images or page ids.")],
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

    for result in found.results:
        if result.error or not result.hits:
            say(f"{result.query}: {result.error or 'no other page to compare it with'}\n".strip())
            continue
        rows = [
            (rank, hit.page, hit.writer, f"{hit.distance:.4f}", weight(hit), note(hit))
            for rank, hit in enumerate(result.hits, 1)
        ]
        measure = "log10 LR" if found.calibration else "SDs nearer"
        table(["#", "Page", "Writer", "Distance", measure, ""], rows, title=result.query)
        some("Copies of the query, left out", result.copies)
        if result.identification:
            say(result.identification.sentence)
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
            protocol=protocol,
            by=by,
            pool=pool,
            report=report,
            rerank=rerank,
            **choice,
        )
    show(result, json, describe_evaluation)


def describe_evaluation(result: "Evaluation") -> None:
    rows = [
        (name, percent(getattr(result, key)), " to ".join(map(percent, result.intervals[key])))
        for key, name in _SCORES.items()
    ]
    rows += [(f"Hard Top-{k}", percent(v), "") for k, v in result.hard_top.items() if v is not None]
    title = (
        f"{result.method}{', reranked' if result.reranked else ''}, {result.protocol}: "
        f"{result.queries:,} queries, {result.pages:,} pages, {result.writers:,} writers"
    )
    table(["Score", "Value", "95% interval"], rows, title)
    if result.by:
        keys = ("top1", "top10", "map")
        groups = [(v, s["queries"], *(percent(s[k]) for k in keys)) for v, s in result.by.items()]
        table(["", "Queries", *(_SCORES[key] for key in keys)], groups)
    if left := [f"{n:,} {_LEFT_OUT[why]}" for why, n in result.left_out.items() if n]:
        say(f"Left out: {'; '.join(left)}.")
