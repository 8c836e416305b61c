from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """The real samples, which are not part of the repository."""
    folder = Path(__file__).resolve().parent.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real samples are not in ../shared/data")
    return folder
