"""How many workers an `n_jobs` argument stands for."""

import sys
from numbers import Integral
from typing import Any


def count_workers(n_jobs: Any) -> int:
    """How many workers joblib would use. None means 1, unless joblib is configured otherwise."""
    if n_jobs is not None and (
        isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0
    ):
        raise ValueError(f"n_jobs must be a number of workers, or -1 for all cores, not {n_jobs!r}")
    if n_jobs == 1 or (n_jobs is None and "joblib" not in sys.modules):
        return 1
    import joblib

    return max(joblib.effective_n_jobs(n_jobs), 1)
