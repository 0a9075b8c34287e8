"""The command that opens the workbench."""

import os
import sys
from contextlib import suppress
from typing import Annotated

from typer import Option

from writerid.cli.app import Json, Store, app
from writerid.cli.terminal import opened, say, show


@app.command()
def serve(
    store: Store,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 picks a free one.")] = 8000,
    host: Annotated[
        str,
        Option(metavar="ADDRESS", help="Any other than loopback needs a secret in WRITERID_TOKEN."),
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A host name that it is reached by. It needs the token too."),
    ] = None,
    read_only: Annotated[bool, Option("--read-only", help="Refuse to change the store.")] = False,
    json: Json = False,
) -> None:
    """Browse, search, compare and name hands in a browser."""
    from writerid.web.app import serve
    from writerid.web.guard import Access

    access = Access(host, allow_host or (), os.environ.get("WRITERID_TOKEN") or None, read_only)

    def ready(url: str) -> None:
        link = url + ("?token=…" if access.token else "")
        show({"url": url}, json, lambda _: say(f"The workbench is at {link} (Ctrl-C stops it)"))
        sys.stdout.flush()

    with opened(store) as collection, suppress(KeyboardInterrupt):
        serve(collection, access, port, ready)
