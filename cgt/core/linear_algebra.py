"""Inverses of positive definite matrices."""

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
