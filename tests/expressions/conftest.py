import pytest

pytest.register_assert_rewrite("support.agreement", "support.binary")


@pytest.fixture(params=("reference", "rows", "arrow"))
def back_end(request):
    return request.param
