"""Saying why a first run is slow."""

import logging
from functools import cache


@cache
def announce_compilation() -> None:
    """Once, however many processes are compiling."""
    logging.getLogger("writerid").info(
        "compiling for this machine; that takes up to a minute, and each part is compiled only once"
    )
