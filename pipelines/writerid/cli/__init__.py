"""The `writerid` command: parse, call the API, show. Nothing heavy is imported until one runs."""

# Importing a module registers its commands.
# ruff: noqa: F401, I001
from writerid.cli import indexing, asking, verifying, grouping, serving, exporting, looking, care
from writerid.cli import studying, own, styles, signatures, words
from writerid.cli.app import app
from writerid.cli.app import main as main

# `--help` begins with filling a store and searching it, whichever module was imported first.
for _module in (asking, indexing):
    app.registered_commands.sort(key=lambda each: each.callback not in vars(_module).values())
