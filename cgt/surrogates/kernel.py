"""A Gaussian process, for smooth games with many weak interactions.

With z = +-1 for the memberships, the prior covariance of two worths is
exp(sum(scales * z * z') + tilts . z + tilts . z'). The scales say who interacts. The tilts let
the game be flat at one end, as one that saturates is.
"""

import numpy as np

from cgt._util.linear_algebra import cholesky, inverse_from
from cgt.base.numbers import Array
from cgt.surrogates.interface import ProductTerms, Training
from cgt.surrogates.sections import interaction_shares, odd_exponentials

_ROWS_FOR_TUNING, _MOST_CENTRES, _STEPS = 200, 400, 20
# A player with no effect of its own may still interact.
_EFFECT_FLOOR = 0.3


def _covariances(signs: Array, scales: Array, tilts: Array) -> tuple[Array, Array, Array, Array]:
    """The covariance of v(S) - v(N - S) is `alike` less `unlike`; the others are their slopes."""
    grown, lean = np.exp((signs * scales) @ signs.T), np.exp(signs @ tilts)
    together, apart = np.outer(lean, lean), np.outer(lean, 1 / lean)
    together_back, shrunk = 1 / together, 1 / grown
    alike, unlike = grown * (together + together_back), shrunk * (apart + apart.T)
    return alike, unlike, grown * (together - together_back), shrunk * (apart - apart.T)


def _tune(training: Training) -> tuple[Array, Array]:
    """Scales and tilts by maximum marginal likelihood, near those that the effects suggest."""
    from scipy.optimize import minimize

    signs, (m, n) = 2.0 * training.masks - 1, training.masks.shape
    targets = training.worths[0] - training.worths[1]
    shares = interaction_shares(training.effects, _EFFECT_FLOOR)
    direction, linear = shares * np.sign(training.effects), (signs * shares) @ signs.T
    start = np.linalg.solve(linear + 1e-2 * np.diag(training.noise), targets)
    targets = targets / (np.sqrt(np.mean((targets - linear @ start) ** 2)) + 1e-12)
    slope = np.mean(targets**2) * 10 + 1

    def unpack(p: Array) -> tuple[Array, Array]:
        return shares * np.exp(p[:n] + p[-4] / 2), p[n : 2 * n] * shares + p[-3] * direction

    def loss(p: Array) -> tuple[float, Array]:
        scales, tilts = unpack(p)
        alike, unlike, alike_slope, unlike_slope = _covariances(signs, scales, tilts)
        norm = np.trace(alike) - np.trace(unlike)
        height, noise = m * np.exp(p[-2]) / norm, np.exp(p[-1]) * training.noise
        smooth = alike - unlike
        factor = cholesky(height * smooth + slope * linear + np.diag(noise))
        precision = inverse_from(factor)
        weights = precision @ targets
        pull = (precision - np.outer(weights, weights)) / 2
        by_noise, by_height = pull.diagonal() @ noise, height * np.vdot(pull, smooth)
        pull = height * pull
        pull[np.diag_indices(m)] -= by_height / norm
        by_scale = scales * np.einsum("ij,ij->j", (pull * (alike + unlike)) @ signs, signs)
        by_tilt = 2 * (pull * (alike_slope - unlike_slope)).sum(axis=1) @ signs
        gradient = np.r_[
            by_scale, by_tilt * shares, by_scale.sum() / 2, by_tilt @ direction, by_height, by_noise
        ]
        value = targets @ weights / 2 + np.log(factor.diagonal()).sum() + (prior * p) @ p / 2
        return value, gradient + prior * p

    prior = np.r_[np.ones(2 * n), 0.2, 0.2, 0, 0]
    bounds = [(-4, 1.5)] * n + [(-3, 3)] * n + [(-3, 3), (-6, 6), (-6, 12), (-14, 2)]
    first = np.r_[np.zeros(2 * n), 1, 0.3, 2, -2]
    options = {"maxiter": _STEPS, "maxfun": _STEPS + 5}
    return unpack(
        minimize(loss, first, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    )


def gaussian_process(training: Training, rng: np.random.Generator) -> ProductTerms:
    """Sections of a tuned product kernel, at up to 400 of the coalitions.

    Parameters
    ----------
    training : Training
    rng : numpy.random.Generator

    Returns
    -------
    ProductTerms

    Examples
    --------
    >>> import cgt
    >>> game, only = cgt.games.ConcaveGame(range(1, 15)), [cgt.surrogates.gaussian_process]
    >>> bool(cgt.estimate_shapley(game, 400, "learned", rng=0, surrogates=only).stderr.max() < 0.01)
    True
    """
    from scipy.linalg.lapack import dtrtri

    scales, tilts = _tune(training.at_most(_ROWS_FOR_TUNING, rng))
    signs = 2.0 * training.at_most(_MOST_CENTRES, rng).masks - 1
    alike, unlike, _, _ = _covariances(signs, scales, tilts)
    covariance = alike - unlike
    # Whitened by the prior, the sections have independent coefficients of one size.
    factor = cholesky(covariance + np.diag(1e-9 * covariance.diagonal()))
    return _Sections(signs, scales, tilts, dtrtri(factor, lower=True)[0].T)


class _Sections(ProductTerms):
    """Two product games for each centre. Their factors are reciprocal, so a complement is free."""

    def __init__(self, signs: Array, scales: Array, tilts: Array, whitening: Array) -> None:
        self._lean, self._whitening = np.exp(signs @ tilts), whitening
        self._slopes = np.vstack([tilts + scales * signs, tilts - scales * signs])
        loadings = np.vstack([whitening * self._lean[:, None], -whitening / self._lean[:, None]])
        super().__init__(np.exp(self._slopes), np.exp(-self._slopes), loadings)

    def differences(self, masks: Array) -> Array:
        alike, unlike = np.hsplit(odd_exponentials(masks, self._slopes), 2)
        return (alike * self._lean - unlike / self._lean) @ self._whitening
