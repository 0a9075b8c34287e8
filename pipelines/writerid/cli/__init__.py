"""The `writerid` command: parse, call the API, show. Nothing heavy is imported until one runs."""

from writerid.cli import asking, care, exporting, indexing, looking  # noqa: F401 (they register)
from writerid.cli.app import main as main
