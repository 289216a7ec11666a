"""The fuzzers fork, and read their own size from /proc."""

import sys

collect_ignore_glob = [] if sys.platform == "linux" else ["test_*.py"]
