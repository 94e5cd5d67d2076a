import pytest


@pytest.fixture(params=("reference", "rows", "arrow"))
def back_end(request):
    return request.param
