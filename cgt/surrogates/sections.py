"""What the exponential kernels of `gaussian_process` and of OPS-CV's surrogate share."""

import numpy as np

from cgt.base.numbers import Array, Masks


def interaction_shares(effects: Array, floor: float) -> Array:
    """Each player's likely share in the interactions: large effects tend to come with large ones.

    Every player is taken to have at least `floor` times the mean effect on top of its own.
    """
    sizes = np.abs(effects) + floor * np.abs(effects).mean() + 1e-300
    return sizes / sizes.sum()


def odd_exponentials(masks: Masks, slopes: Array) -> Array:
    """exp(slopes . z) less its worth for the complement, for z = +-1 and each row of slopes.

    Each is a product game with the factors exp(slope) and exp(-slope), whose complement is free.
    """
    grown = np.exp((2.0 * masks - 1) @ slopes.T)
    return grown - 1 / grown
