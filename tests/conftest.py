import os
from pathlib import Path

import pytest

# Nothing in a test may look for credentials on the network.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
# Python 3.11 can deadlock when a profiler samples its threads during a collection.
os.environ["DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED"] = "False"


@pytest.fixture(scope="session", autouse=True)
def no_waiting_for_the_disk():
    """No test cuts the power. Commands that run as processes of their own still sync."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda _: None)
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of real handwriting, which is not part of this repository."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("WRITERID_DATA", default))
    if not folder.is_dir():
        pytest.skip("no real handwriting here: set WRITERID_DATA")
    return folder
