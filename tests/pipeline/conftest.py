import pytest

from support.pipelines import Site


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)
