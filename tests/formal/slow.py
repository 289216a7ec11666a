"""The mark of proofs that the default run leaves out."""

import os

import pytest

SLOW = pytest.mark.skipif(not os.environ.get("GIBBS_SLOW_TESTS"), reason="takes minutes: set GIBBS_SLOW_TESTS=1")
