import csv
import json
import shutil
import subprocess
import sys
from contextlib import contextmanager

import cv2
import httpx
import pytest

import writerid
from writerid_core.synthetic import invent_hand, write_page

WRITERS, PAGES = 16, 2


class Archive:
    """Synthetic scans `scans/vol<n>/w<writer>-<page>.jpg`, with awkward names among them."""

    markup = "=1+1<img src=x onerror=\"document.title='broken'\"></option><script>&amp;"
    arabic = "scans/vol0/w0-مخطوطة #1 ٪.jpg"

    def __init__(self, folder):
        self.folder = folder
        rows = [("path", "writer", "century")]
        for writer in range(WRITERS):
            for page in range(3 if writer == 0 else PAGES):
                path = f"vol{writer // 4}/w{writer}-{page}.jpg"
                path = self.arabic.removeprefix("scans/") if page == 2 else path
                self.save(folder / path, writer, page)
                name = self.markup if writer == 1 else f"writer {writer}"
                rows.append((path, name, 13 + writer % 2))
        (folder / "torn.jpg").write_bytes((folder / rows[1][0]).read_bytes()[:2000])
        with (folder / "labels.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([*rows, ("torn.jpg", "", "")])

    @staticmethod
    def save(path, writer, page):
        grey = write_page(invent_hand(writer), 10 * writer + page, lines=4, width=1100)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(cv2.imencode(path.suffix, cv2.merge([grey // 8 * 7, grey, grey]))[1])
        return path


@pytest.fixture(scope="session")
def shelf(tmp_path_factory):
    """The archive, and its store. Do not change either."""
    archive = Archive(tmp_path_factory.mktemp("shelf") / "scans")
    archive.store = archive.folder.parent / "store"
    collection = writerid.open(archive.store, workers=1)
    collection.index(archive.folder / "labels.csv")
    writerid.open(archive.store).cluster()
    return archive


@pytest.fixture
def library(shelf, tmp_path):
    """A copy of the store, to change."""
    return writerid.open(shutil.copytree(shelf.store, tmp_path / "store"))


@pytest.fixture(scope="session")
def serving():
    """Run `writerid serve` on loopback, and give a client of it."""

    @contextmanager
    def serve(store, *options, **more):
        words = [sys.executable, "-m", "writerid", "serve", "--store", store, "--port", "0"]
        with subprocess.Popen([*words, "--json", *options], stdout=subprocess.PIPE, **more) as run:
            try:
                url = json.loads(run.stdout.readline())["url"]
                with httpx.Client(base_url=url, timeout=300, trust_env=False) as client:
                    yield client
            finally:
                run.terminate()

    return serve


@pytest.fixture(scope="session")
def served(shelf, serving, tmp_path_factory):
    """One server of a copy of the store. `served.collection` is the same store, from outside."""
    store = shutil.copytree(shelf.store, tmp_path_factory.mktemp("served") / "store")
    with serving(store) as client:
        client.collection = writerid.open(store)
        yield client
