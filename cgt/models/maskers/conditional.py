"""Fill in absent features with values that suit the present ones."""

from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np

from cgt._util.arguments import require_choice
from cgt.base.numbers import Array, Masks
from cgt.base.players import is_missing, listing
from cgt.kernels.conditioning import spread_shifts
from cgt.models.kinds import is_pandas, is_polars
from cgt.models.layouts import background_of, rows_of
from cgt.models.maskers.arrays import ArrayMixer
from cgt.models.maskers.copula import Margin, covariance_of, places_in_ranges, scores_at
from cgt.models.maskers.frames import FrameMixer
from cgt.models.maskers.masker import mixer_for
from cgt.models.maskers.mixer import Mixer

# Scores have a variance near 1. One that others explain up to this much is a function of them:
# it is well above the rounding of float32 data, squared, and of a Cholesky factor.
_COLLINEAR = 1e-10
# A row breaks such a relation if it misses it by a hundred times the spread that this allows.
_BREACH = 100 * _COLLINEAR**0.5


@dataclass(frozen=True)
class Conditional:
    """Explain by what each feature reveals, when the features are correlated.

    A set S is worth the mean prediction given the features in S, under a Gaussian copula that is
    fitted to the background. So a feature gets credit for what it tells about the others, even if
    the model never reads it. Without this masker, only what the model reads gets credit.

    Each feature is mapped to a normal score z by its rank, and C is the scores' covariance. By
    Matheron's rule, a background row b becomes a draw given the instance x when it is moved to
    ``z(b) + C[:, S] inverse(C[S, S]) (z(x) - z(b))[S]``. The absent features take the background's
    values at those scores. So the baseline is still the mean prediction on the background.
    `stderr` leaves out the error of the fit, which takes some hundreds of rows to make small.

    Features may be numbers, ordered categories, or anything of two values. Gaps and unordered
    categories are refused. A constant feature tells nothing. Collinear features are allowed in
    rows that keep their relation. Conditioning on a tied value is approximate: its score is
    spread over its range, whatever the other present features are.

    Parameters
    ----------
    marginals : {"empirical", "normal"}
        With "empirical", an absent feature takes only values that it has in the data. "normal"
        fits a multivariate normal distribution instead, and the model gets floats of any size.
    shrinkage : float
        The share, from 0 to 1, by which to shrink each correlation towards 0. It steadies a fit to
        few rows. With 1 the game is the usual one.
    rng : int or numpy.random.Generator
        The fit draws the scores of tied values, once. The default makes the same draws each time.

    References
    ----------
    Aas, Jullum and Løland (2019). Explaining individual predictions when features are dependent.
    arXiv:1903.10464.

    Wilson, Borovitskiy, Terenin, Mostowsky and Deisenroth (2021). Pathwise conditioning of Gaussian
    processes. Journal of Machine Learning Research 22(105), 1-47.

    Examples
    --------
    >>> import cgt, numpy
    >>> rows = numpy.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 5000)
    >>> first = lambda rows: rows[:, 0]
    >>> cgt.explain(first, [1, 1], rows, masker=cgt.maskers.Conditional()).values.round(1)
    array([[0.6, 0.4]])
    """

    _: KW_ONLY
    marginals: Literal["empirical", "normal"] = "empirical"
    shrinkage: float = 0.0
    rng: Any = 0

    def __post_init__(self) -> None:
        require_choice(self.marginals, "marginals", ("empirical", "normal"))
        if not (isinstance(self.shrinkage, Real) and 0 <= self.shrinkage <= 1):
            raise ValueError(f"shrinkage must be a number from 0 to 1, not {self.shrinkage!r}")

    def bind(self, X: Any, background: Any) -> Mixer:
        """The mixer of some rows of an array or a frame."""
        if background is None:
            raise TypeError("background is missing: Conditional is fitted to its rows")
        plain = mixer_for(X, background)
        if not (type(plain) is ArrayMixer or isinstance(plain, FrameMixer)):
            raise TypeError("Conditional takes a dense table: an array of two axes, or a frame")
        return (_CopulaMixer if self.marginals == "empirical" else _NormalMixer)(plain, self)


def _cells(table: Any, j: int) -> Array:
    """A column, with the position of each category if they have an order."""
    if is_pandas(table):
        column = table.iloc[:, j]
        if getattr(column.dtype, "ordered", False):
            return np.where(column.isna(), np.nan, column.cat.codes)
        return column.to_numpy()
    if is_polars(table):
        column = table.to_series(j)
        return (
            column.to_physical() if type(column.dtype).__name__ == "Enum" else column
        ).to_numpy()
    return table[:, j]


def _as_numbers(plain: Mixer) -> tuple[Array, Array]:
    """The instances and the background, as floats in the order of their values."""
    tables, columns = (rows_of(plain), background_of(plain)), []
    for j, feature in enumerate(plain.features):
        cells = np.concatenate([_cells(table, j) for table in tables])
        if cells.dtype.kind in "mM":
            cells = np.where(np.isnat(cells), np.nan, cells.astype(np.int64))
        elif cells.dtype.kind not in "biuf":
            values = [np.nan if is_missing(value) else value for value in cells.tolist()]
            if not all(isinstance(value, Real | np.bool_) for value in values):
                kinds = list(dict.fromkeys(value for value in values if value == value))
                if len(kinds) > 2:
                    raise TypeError(
                        f"feature {feature!r} has values without an order ({listing(kinds, 3)}), "
                        "which a copula needs: make it an ordered category, or numbers"
                    )
                kinds.sort(key=str)
                values = [kinds.index(value) if value == value else value for value in values]
            cells = np.array(values)
        columns.append(cells.astype(float))
    sides = np.split(np.column_stack(columns), [plain.instances])
    for name, side in zip(("X", "background"), sides, strict=True):
        for row, j in np.argwhere(~np.isfinite(side))[:1]:
            raise ValueError(
                f"row {row} of {name} has a gap or an infinity in feature {plain.features[j]!r}, "
                "which Conditional cannot place: fill it in first"
            )
    return sides[0], sides[1]


class _ConditionalMixer(Mixer):
    """Moves the background's scores. A subclass says how values and scores correspond."""

    one_baseline = True
    _scores: Array

    def __init__(self, plain: ArrayMixer | FrameMixer, options: Conditional) -> None:
        self._plain, self._options, self.index = plain, options, plain.index
        self.features, self.instances, self.rows = plain.features, plain.instances, plain.rows
        self._x, self._background = _as_numbers(plain)
        self._varies = np.ptp(self._background, axis=0) > 0
        if self.rows <= (1 if options.shrinkage else max(self._varies.sum(), 1)):
            raise ValueError(
                f"background has too few rows, {self.rows}, to fit the correlations of "
                f"{len(self.features)} features: pass more rows, or Conditional(shrinkage=...)"
            )
        self._fit(np.full(self.rows, 1 / self.rows))

    def weigh(self, shares: Array) -> None:
        """Weigh the rows, in the fit too."""
        super().weigh(shares)
        self._fit(shares)

    def _fit(self, weights: Array) -> None:
        self._score(weights)
        covariance = covariance_of(self._scores, weights) * np.outer(self._varies, self._varies)
        self._covariance = covariance * (1 - self._options.shrinkage)
        np.fill_diagonal(self._covariance, np.diag(covariance))
        which = np.arange(self.instances)
        shifts = self._shifts(which, np.zeros_like(which))
        moves = self._moves(np.ones(shifts.shape, bool), shifts)
        for row, j in np.argwhere((np.abs(moves - shifts) > _BREACH) & self._varies)[:1]:
            raise ValueError(
                f"in the background, feature {self.features[j]!r} follows from those before it, "
                f"but row {row} of X breaks that relation, so nothing can be conditioned on it: "
                "pass more background rows, or Conditional(shrinkage=...)"
            )

    def _score(self, weights: Array) -> None:
        """Fit the marginals, and set the background's scores."""
        raise NotImplementedError

    def _shifts(self, which: Array, others: Array) -> Array:
        """Each instance's scores less those of its background row."""
        raise NotImplementedError

    def _moves(self, keep: Masks, shifts: Array) -> Array:
        """How far each score moves when the kept ones move by their shifts."""
        return spread_shifts(
            self._covariance, *map(np.ascontiguousarray, (keep, shifts)), _COLLINEAR
        )

    def differs(self, which: Array, others: Array) -> Masks:
        """A feature that equals the background row's still matters: when absent, it moves."""
        return self._varies | self._plain.differs(which, others)

    def table(self) -> Array:
        """The instances as an array."""
        return self._plain.table()


class _CopulaMixer(_ConditionalMixer):
    def _score(self, weights: Array) -> None:
        self._margins = [Margin(column, weights) for column in self._background.T]
        (self._low, self._high), (low, high) = (
            np.stack([m.ranges(side[:, j]) for j, m in enumerate(self._margins)], axis=2)
            for side in (self._x, self._background)
        )
        self._places = places_in_ranges(self._margins, low, high, weights, self._options.rng)
        self._scores = scores_at(low + self._places * (high - low))

    def _shifts(self, which: Array, others: Array) -> Array:
        # The instance lies as far into its value's range as the background row does in its own.
        low, high = self._low[which], self._high[which]
        return scores_at(low + self._places[others] * (high - low)) - self._scores[others]

    def mix(self, keep: Masks, which: Array, others: Array) -> Any:
        """Rows with the kept features of an instance, and background values that suit them."""
        shifts = self._shifts(which, others)
        moves = self._moves(keep, shifts)
        # A feature that follows from the kept ones has the instance's value, be it new or not.
        keep = keep | ((moves != 0) & (np.abs(moves - shifts) < _COLLINEAR))
        scores = (self._scores[others] + moves).T
        sources = np.column_stack([m.rows_at(scores[j]) for j, m in enumerate(self._margins)])
        return self._plain.mix(keep, which, np.where(moves == 0, others[:, None], sources))


class _NormalMixer(_ConditionalMixer):
    def _score(self, weights: Array) -> None:
        self._like = rows_of(self._plain)
        framed = not isinstance(self._like, np.ndarray)
        for j, feature in enumerate(self.features if framed else self.features[:1]):
            dtype = list(self._like.dtypes)[j] if framed else self._like.dtype
            if not str(dtype).lower().startswith(("float", "int", "uint")):
                raise TypeError(
                    f"marginals='normal' needs numbers, but feature {feature!r} is {dtype}"
                )
        centred = self._background - weights @ self._background
        self._sizes = np.where(self._varies, np.sqrt(weights @ centred**2), 1)
        self._scores = centred / self._sizes

    def _shifts(self, which: Array, others: Array) -> Array:
        return (self._x[which] - self._background[others]) / self._sizes

    def mix(self, keep: Masks, which: Array, others: Array) -> Any:
        """Rows of floats with the kept features of an instance, and a draw of the others."""
        moves = self._moves(keep, self._shifts(which, others))
        drawn = self._background[others] + self._sizes * moves
        values, like = np.where(keep, self._x[which], drawn), self._like
        if is_pandas(like):
            index = None if self.index is None else self.index.take(which)
            return type(like)(values, index, like.columns)
        if is_polars(like):
            return type(like)(values, schema=like.columns, orient="row")
        return values.astype(like.dtype if like.dtype.kind == "f" else float, copy=False)
