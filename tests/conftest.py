import ctypes
import os
import shutil
import tempfile

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("support.agreement", "support.binary")
settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

# Set before Numba is imported, and inherited by the commands that tests run.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
_cache = tempfile.TemporaryDirectory(prefix="recordsmith-tests-")
# Outside a folder of this name, Hypothesis would search each generated module for constants.
os.environ["RECORDSMITH_CACHE"] = os.path.join(_cache.name, "tests")
os.environ["NUMBA_CACHE_DIR"] = _cache.name


@pytest.fixture(scope="session", autouse=True)
def used_memory():
    """Fresh memory is mostly zeros, which would hide what a kernel forgets to write."""
    import pyarrow as pa

    allocate = pa.allocate_buffer

    def with_junk(size):
        buffer = allocate(size)
        ctypes.memset(buffer.address, 0xA5, min(size, 1 << 18))
        return buffer

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pa, "allocate_buffer", with_junk)
        yield


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    from support.clusters import spark_session

    if not shutil.which("java"):
        pytest.skip("Java is absent")
    with spark_session(tmp_path_factory.mktemp("spark"), cores=1) as session:
        yield session
