"""The examples of the README and the manual, each page in a fresh copy of the demo's folder.

`sh` and `python` blocks are run. `console` blocks need a cluster or real scans, so their commands
are only parsed.
"""

import re
import shlex
import shutil
import subprocess
import sys
import urllib.request
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
import typer.main

from writerid.cli.app import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page):
    return re.findall(r"^```(sh|python|console)\n(.*?)^```", page.read_text(), re.M | re.S)


def commands(block):
    lines = block.replace("\\\n", "").splitlines()
    return filter(None, (shlex.split(line, comments=True) for line in lines))


def writerid(words):
    assert not app(words, standalone_mode=False), words


def parse(words):
    command = typer.main.get_command(app)
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    command.make_context("writerid", words)


@pytest.fixture(scope="module")
def demo(tmp_path_factory, shared_client):
    folder = tmp_path_factory.mktemp("manual")
    with shared_client.as_current():
        writerid(["demo", "--out", str(folder / "writerid-demo")])
    return folder


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p)], ids=lambda page: page.name)
def test_examples(page, demo, tmp_path, monkeypatch, free_port, wait_until):
    monkeypatch.chdir(shutil.copytree(demo, tmp_path / "here"))
    monkeypatch.syspath_prepend(".")
    port, names = str(free_port()), {}

    def is_serving():
        with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}"):
            return True

    with ExitStack() as stack:
        for language, block in blocks(page):
            if language == "python":
                if file := re.match(r"# (\w+\.py)\n", block):
                    Path(file[1]).write_text(block)
                exec(block, names)
                continue
            for program, *words in commands(block):
                if program == "export":
                    monkeypatch.setenv(*words[0].split("=", 1))
                elif language == "console":
                    if program == "writerid":
                        parse(words)
                elif words[0] == "serve":
                    serve = [sys.executable, "-m", program, *words, "--port", port]
                    stack.callback(stack.enter_context(subprocess.Popen(serve)).kill)
                    wait_until(is_serving)
                elif program == "writerid":
                    writerid(words)
                else:
                    assert program == "curl"
                    if shutil.which(program):
                        words = [word.replace(":8000", f":{port}") for word in words]
                        subprocess.run([program, "--fail", "--silent", *words], check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
