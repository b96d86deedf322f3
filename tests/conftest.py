import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

QUIET = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=60, derandomize=True, **QUIET)
settings.register_profile("thorough", max_examples=20_000, **QUIET)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def reference():
    """The folder of outside data and results, which is not part of the project."""
    if not (folder := os.environ.get("DTREE_FP_REFERENCE")) or not Path(folder).is_dir():
        pytest.skip("DTREE_FP_REFERENCE does not name the folder of reference results")
    return Path(folder)
