"""Spread a long run's jobs over the processors."""

import os
from concurrent.futures import ProcessPoolExecutor


def in_parallel(function, jobs):
    """Yield the result of each job, in order. GIBBS_JOBS limits how many run at once."""
    with ProcessPoolExecutor(int(os.environ.get("GIBBS_JOBS") or os.cpu_count())) as pool:
        yield from pool.map(function, jobs)
