"""Hold a reading against the model's own predictions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cgt.base.numbers import Array
from cgt.models.maskers.masker import mixer_for
from cgt.models.parts import Parts, UnreadableError
from cgt.models.readers.reader import Reading
from cgt.models.tabular import take

# So many rows of each chunk are compared, beside the unusual ones. A smaller chunk is compared only
# if it is the first, or has a kind of gap that is new.
FEW_ROWS = 32
# Of more rows with the least or the greatest value of a column, an even spread is compared.
_MOST_EXTREMES = 96
# Rounding errors add up like a random walk. This allows for many times the usual.
_ROUNDING = 4


def _spread(count: int, most: int) -> Array:
    return np.arange(min(count, most)) * count // min(count, most)


class Audit:
    """`predict` gives the chosen outputs in their own dtype, and `owners` the columns' players."""

    def __init__(
        self, predict: Callable[[Any], Array], reading: Reading, parts: Parts, owners: Array
    ) -> None:
        self._predict, self._reading, self._parts, self._owners = predict, reading, parts, owners
        # By column, whether NaN, inf and -inf have been compared.
        self._gaps: Array | None = None

    def check(self, rows: Any, columns: Array) -> None:
        """Compare some of the rows, whose encoded `columns` these are."""
        count, finite = columns.shape[1], np.count_nonzero(np.isfinite(columns)) == columns.size
        thorough = self._gaps is None or count >= FEW_ROWS
        if finite and not thorough:
            return
        gaps = np.zeros((3, len(columns)), dtype=bool) if self._gaps is None else self._gaps.copy()
        chosen = [_spread(count, FEW_ROWS)] if thorough else []
        if thorough and len(columns):
            extremes = np.unique([columns.argmin(axis=1), columns.argmax(axis=1)])
            chosen.append(extremes[_spread(len(extremes), _MOST_EXTREMES)])
        kinds = [] if finite else [np.isnan(columns), columns == np.inf, columns == -np.inf]
        for seen, found in zip(gaps, kinds, strict=False):
            new = found.any(axis=1) & ~seen
            chosen.append(found[new].argmax(axis=1))
            seen |= new
        if len(picks := np.unique(np.concatenate(chosen))):
            self._compare(take(rows, picks), columns[:, picks])
        self._gaps = gaps

    def check_mixes(self, rows: Any, background: Any, players_of_features: Array) -> None:
        """Compare mixed rows, which shows whether each column follows its own player alone."""
        sides = [take(side, _spread(side.shape[0], FEW_ROWS)) for side in (rows, background)]
        used, count = self._reading.structure.used, max(side.shape[0] for side in sides)
        ours, theirs = (self._reading.encode(side, used) for side in sides)
        others = min(theirs.shape[1], max(FEW_ROWS // 8, FEW_ROWS // count))
        masks = np.random.default_rng(0).random((FEW_ROWS, players_of_features.max() + 1)) < 0.5
        which = np.arange(FEW_ROWS) % ours.shape[1]
        start = theirs.shape[1] - others
        mixed = mixer_for(*sides).mix_each(
            masks[:, players_of_features], which, start, start + others
        )
        columns = np.where(
            masks.T[self._owners, :, None], ours[:, which, None], theirs[:, None, start:]
        )
        self._compare(mixed, columns.reshape(len(used), FEW_ROWS * others))

    def _compare(self, rows: Any, columns: Array) -> None:
        theirs = self._predict(rows).T
        with np.errstate(invalid="ignore"):
            ours, sizes = self._parts.predict(columns)
            epsilon = max(self._reading.precision, float(np.finfo(theirs.dtype).eps))
            sizes += self._reading.least_size
            errors = np.abs(ours - theirs)
            agree = errors <= _ROUNDING * np.sqrt(self._parts.terms + 4) * epsilon * sizes
        for output, row in np.argwhere(~(agree & np.isfinite(ours)))[:1]:
            raise UnreadableError(
                f"it predicts {theirs[output, row]:.9g} for a row on which its "
                f"{self._reading.structure.name} give {ours[output, row]:.9g}"
            )
