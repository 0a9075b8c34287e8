"""The one object that users hold."""

from writerid.api.attributing import Attributing
from writerid.api.browsing import Browsing
from writerid.api.care import Care
from writerid.api.comparing import Comparing
from writerid.api.evaluating import Evaluating
from writerid.api.exporting import Exporting
from writerid.api.feedback import Feedback
from writerid.api.grouping import Grouping
from writerid.api.indexing import Indexing
from writerid.api.labelling import Labelling
from writerid.api.own import OwnFeatures
from writerid.api.searching import Searching
from writerid.api.selecting import Selecting
from writerid.api.signatures import Signatures
from writerid.api.status import Reporting
from writerid.api.studying import Studying
from writerid.api.styles import Styles
from writerid.api.verifying import Verifying
from writerid.api.viewing import Viewing
from writerid.api.words import Words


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
