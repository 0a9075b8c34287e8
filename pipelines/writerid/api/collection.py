"""The one object that users hold."""

from writerid.api.asking.feedback import Feedback
from writerid.api.asking.searching import Searching
from writerid.api.asking.verifying import Verifying
from writerid.api.hands.attributing import Attributing
from writerid.api.hands.grouping import Grouping
from writerid.api.keeping.care import Care
from writerid.api.keeping.indexing import Indexing
from writerid.api.keeping.labelling import Labelling
from writerid.api.keeping.status import Reporting
from writerid.api.looking.browsing import Browsing
from writerid.api.looking.comparing import Comparing
from writerid.api.looking.viewing import Viewing
from writerid.api.research.own import OwnFeatures
from writerid.api.research.selecting import Selecting
from writerid.api.research.signatures import Signatures
from writerid.api.research.studying import Studying
from writerid.api.research.styles import Styles
from writerid.api.research.words import Words
from writerid.api.results.evaluating import Evaluating
from writerid.api.results.exporting import Exporting


class Collection(
    # A part comes before those that it builds on.
    Attributing,
    Comparing,
    Browsing,
    Viewing,
    Words,
    Styles,
    Feedback,
    Studying,
    Selecting,
    OwnFeatures,
    Grouping,
    Verifying,
    Exporting,
    Evaluating,
    Searching,
    Reporting,
    Labelling,
    Signatures,
    Indexing,
    Care,
):
    """The pages of one store. Each call sees the store's latest commit."""
