"""Where results may be written: never into the store, and over nothing unless asked."""

from contextlib import suppress

from writerid import reports, storage
from writerid.api.session import Location
from writerid.errors import MissingError, UsageError, WriteridError


def make_room(url: str, store: str, overwrite: bool) -> None:
    """For a file or a Zarr group. An earlier group is deleted now."""
    _require_outside(url, store)
    with suppress(MissingError):
        file = storage.info(url)
        held = [] if file else storage.walk(url)
        if (file or held) and not overwrite:
            raise WriteridError(f"{url} exists; choose another name, or say --overwrite")
        if held and not any(storage.exists(f"{url}/{n}zarr.json") for n in ("", "page/")):
            raise WriteridError(f"{url} is a folder that is not Zarr, so it is not overwritten")
        storage.delete([each.url for each in held])


def report_url(out: Location, store: str) -> str:
    """An earlier report may be replaced, and nothing else."""
    _require_outside(url := storage.absolute(out), store)
    if storage.exists(url) and not (storage.info(url) and reports.is_report(storage.read(url))):
        raise WriteridError(f"{url} exists, and is not an earlier report; choose another name")
    return url


def _require_outside(url: str, store: str) -> None:
    if f"{url}/".startswith(f"{store}/"):
        raise UsageError(f"{url} is inside the store; choose another place")
