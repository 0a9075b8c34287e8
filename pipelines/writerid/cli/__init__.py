"""The `writerid` command: parse, call the API, show. Nothing heavy is imported until one runs."""

# Importing a module registers its commands, in the order that `--help` lists them.
# ruff: noqa: F401, I001
from writerid.cli import indexing, asking, verifying, grouping, serving, exporting, looking
from writerid.cli import studying, own, styles, signatures, words, care
from writerid.cli.app import main as main
