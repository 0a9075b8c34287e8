"""The one object that users hold."""

from writerid.api.care import Care
from writerid.api.evaluating import Evaluating
from writerid.api.exporting import Exporting
from writerid.api.indexing import Indexing
from writerid.api.labelling import Labelling
from writerid.api.searching import Searching
from writerid.api.status import Reporting


class Collection(Indexing, Labelling, Reporting, Searching, Evaluating, Exporting, Care):
    """The pages of one store. Each call sees the store's latest commit."""
