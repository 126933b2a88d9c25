"""Notice a model whose predictions change from call to call."""

import numpy as np

from cgt.base.numbers import Array, Masks
from cgt.base.rounding import Worths, relative_error
from cgt.models.maskers.masker import MaskedModel

# Beside each row's own prediction, one coalition in 64 is repeated, within these limits.
_SHARE, _FEWEST, _MOST = 64, 7, 128
# Odd, so that its multiples visit each coalition once, and near 2^16 / the golden ratio, so that
# they spread evenly.
_STRIDE = 40503
# A prediction may be a sum of this many terms, which threads add up in any order.
_TERMS = 1024
# A row's place in its batch changes how each layer of a float32 network rounds, whatever the
# dtype of the result.
_BY_PLACE = 8 * relative_error(_TERMS, float(np.finfo(np.float32).eps))


def _sample(active: Masks, rows: Array) -> tuple[Masks, Array]:
    """Distinct coalitions of the rows' active players: first everyone, then an even spread."""
    sizes = 1 << active[rows].sum(axis=1)
    count = len(rows) + int(np.clip(sizes.sum() // _SHARE, _FEWEST, _MOST))
    rounds, turns = np.divmod(np.arange(count), len(rows))
    fresh = rounds < sizes[turns]
    which, absent = rows[turns[fresh]], rounds[fresh] * _STRIDE
    # Each row takes its own stretch of the spread.
    absent = np.where(absent > 0, absent + turns[fresh] * (rounds.max() * _STRIDE), 0)
    masks = np.ones((len(which), active.shape[1]), dtype=bool)
    for mask, row, bits in zip(masks, which, absent, strict=True):
        players = np.flatnonzero(active[row]) if bits else np.zeros(0, dtype=int)
        mask[players] = bits >> np.arange(len(players)) & 1 == 0
    return masks, which


def differ(first: Worths, second: Array, precision: float) -> Masks:
    """Where the same predictions came out further apart than rounding explains."""
    return np.abs(first.values - second) > relative_error(_TERMS, precision) * _sizes(first)


def _sizes(means: Worths) -> Array:
    """The size of each mean's terms. One near 0 is what the model left of ordinary ones."""
    sizes = means.errors() / means.relative
    return np.maximum(sizes, np.median(sizes, axis=0))


def is_noisy(masker: MaskedModel, active: Masks, rows: Array) -> bool:
    """Whether some coalitions of these rows are worth something else the second time."""
    masks, which = _sample(active, rows)
    first = masker.measure(masks, which)
    if not np.isfinite(first.values).all():
        return False  # The enumeration names the row.
    # Another order also exposes a model that starts its generator afresh at each call.
    turned = masker.means(masks[::-1], which[::-1])[::-1]
    apart = differ(first, turned, masker.precision)
    if not apart.any():
        return False
    if np.any(apart & (np.abs(first.values - turned) > _BY_PLACE * _sizes(first))):
        return True
    return bool(differ(first, masker.means(masks, which), masker.precision).any())
