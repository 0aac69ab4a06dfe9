import os

import pytest
from hypothesis import settings

# Clients under test talk only to loopback fakes, with dummy credentials.
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    NO_PROXY="127.0.0.1,localhost",
)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture
def slack():
    from tests.fakes.slack import FakeSlack

    with FakeSlack() as fake:
        yield fake


@pytest.fixture(autouse=True, scope="module")
def own_cache(tmp_path_factory):
    """Servers of different modules may get the same port, and must not inherit each other's catalogue."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WHATCHANGED_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield
