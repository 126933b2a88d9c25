"""Inverses of positive definite matrices, and BLAS on one thread."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from cgt.core.numbers import Array


def cholesky(matrix: Array) -> Array:
    """The lower factor. Where rounding has spoilt definiteness, the diagonal grows just enough."""
    from scipy.linalg.lapack import dpotrf

    for growth in (0, 1e-13, 1e-10, 1e-7, 1e-4):
        factor, failed = dpotrf(
            matrix + np.diag(growth * matrix.diagonal()) if growth else matrix, lower=True
        )
        if not failed:
            return factor
    raise np.linalg.LinAlgError("the matrix is not positive definite")


def inverse_from(factor: Array) -> Array:
    """The inverse of the matrix with this lower Cholesky factor."""
    from scipy.linalg.lapack import dpotri

    lower = dpotri(factor, lower=True)[0]
    full = lower + lower.T
    np.fill_diagonal(full, lower.diagonal())
    return full


def inverse(matrix: Array) -> Array:
    """The inverse of a positive definite matrix."""
    return inverse_from(cholesky(matrix))


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401 (it brings a BLAS of its own, which must be found too)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _Users:
    """The limit holds for the whole process, so the first thread sets it and the last lifts it."""

    def __init__(self) -> None:
        self.lock, self.count = threading.Lock(), 0
        self.limit: Any = None


_USERS = _Users()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_USERS.__init__)  # type: ignore[misc]


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Threads make many small products up to 15 times slower, and change their last digits."""
    with _USERS.lock:
        _USERS.limit = _USERS.limit if _USERS.count else _blas().limit(limits=1)
        _USERS.count += 1
    try:
        yield
    finally:
        with _USERS.lock:
            _USERS.count -= 1
            if not _USERS.count:
                _USERS.limit.restore_original_limits()
