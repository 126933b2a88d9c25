"""Random coalitions."""

import numpy as np

from cgt.base.numbers import Array, Masks


def random_masks(generator: np.random.Generator, sizes: Array, n: int) -> Masks:
    """A uniformly random coalition of each size."""
    return generator.permuted(np.arange(n) < sizes[:, None], axis=1)
