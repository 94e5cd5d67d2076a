import pytest


@pytest.fixture(params=("reference", "rows", "arrow"))
def back_end(request):
    """The interpreter is held to the worked examples too."""
    return request.param
