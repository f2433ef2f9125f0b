from pathlib import Path

import pytest
from hypothesis import settings

from hyperweft.backends.choice import BACKENDS, use_backend

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data, which lies beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared")
    return folder


@pytest.fixture(params=list(BACKENDS))
def each_backend(request):
    """Runs the test once on each back end."""
    with use_backend(request.param):
        yield request.param


@pytest.fixture
def strict_backend(monkeypatch):
    """Offers the back end of `strict.py` to `use_backend`."""
    monkeypatch.setitem(BACKENDS, "strict", "strict:StrictBackend")


@pytest.fixture(scope="module")
def client():
    """A real cluster of worker processes, on loopback."""
    distributed = pytest.importorskip("distributed")
    from hyperweft.backends.dask_pool import local_cluster

    with local_cluster(3) as cluster, distributed.Client(cluster) as client:
        yield client
