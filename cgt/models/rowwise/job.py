"""Share each row's predictions out among its duels, and solve them."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from cgt._util.progress import Progress
from cgt.base.numbers import Array, Masks
from cgt.base.weighting import Weighting
from cgt.estimators.unseen import RULE_OF_THREE
from cgt.models.rows import Rows
from cgt.models.rowwise.designs import FEWEST_PLAYERS, MOST_PLAYERS, design_for, least_pairs
from cgt.models.rowwise.duels import MOST_FLAGS, Duels, Totals
from cgt.models.rowwise.sampling import FEWEST_DUELS, by_sampling, walk_costs
from cgt.models.rowwise.solving import by_regression, by_tables, by_walks

# No duel with more players is enumerated, since its table is held whole.
MOST_TABULATED = 22
# Rows are planned together until they have this many duels.
_DUELS_AT_ONCE = 2**16
# Predictions for each player of each duel: two walks need the first, and a regression the second.
_TO_WALK, _TO_REGRESS = 4, 8
# More pairs than this are drawn as several designs. Their numbers are rounded down to so many
# binary digits, so that rows share designs.
_MOST_PAIRS, _DIGITS = 2048, 5
# A variance below this share of a squared jump is only rounding.
_FLAT = 1e-16


def table_costs(sizes: Array) -> Array:
    """The predictions that enumerating takes, beside the ends, in duels of these sizes."""
    return np.where(sizes > MOST_TABULATED, np.inf, np.maximum(2.0 ** np.minimum(sizes, 62) - 2, 0))


def _rounded_down(pairs: int) -> int:
    shift = max(pairs.bit_length() - _DIGITS, 0)
    return pairs >> shift << shift


class Job:
    """The duels of all rows. `first` has the predictions on the background, by row and output."""

    def __init__(self, source: Rows, first: Array, active: Masks, order: int) -> None:
        self._source, self._first, self.active, mixer = source, first, active, source.masker.mixer
        shares = np.full(mixer.rows, 1 / mixer.rows) if mixer.weights is None else mixer.weights
        merged = np.bincount(mixer.originals(), shares)
        self._others = np.flatnonzero(merged)
        self._weights = merged[self._others]
        self.totals = Totals(len(active), source.n, first.shape[1], order)
        self.sampled = np.zeros(len(active), dtype=bool)
        self.baselines = np.empty((len(active), first.shape[1]))

    def chunks(self, rows: Array) -> Iterator[Array]:
        """Some of the rows at a time."""
        step = max(_DUELS_AT_ONCE // len(self._others), 1)
        return (rows[start : start + step] for start in range(0, len(rows), step))

    def sizes(self, rows: Array) -> Array:
        """The number of players in each duel, by row and distinct background row."""
        which, against = rows.repeat(len(self._others)), np.tile(self._others, len(rows))
        step, differs = max(MOST_FLAGS // 4 // self._source.n, 1), self._source.masker.differs
        parts = (
            differs(which[k : k + step], against[k : k + step]) for k in range(0, len(which), step)
        )
        return np.concatenate([part.sum(axis=1) for part in parts]).reshape(len(rows), -1)

    def _duels(self, rows: Array) -> Duels:
        """By row and then by distinct background row."""
        count, source = len(self._others), self._source
        which, others = rows.repeat(count), np.tile(self._others, len(rows))
        everyone = source.singles(np.broadcast_to(True, (len(rows), source.n)), rows, 0 * rows)
        nobody = self._first[others]
        if source.masker.mixer.index is not None and (later := which > 0).any():
            # The model may read the row's label, even when it gets none of its features.
            empty = np.broadcast_to(False, (later.sum(), source.n))
            nobody[later] = source.singles(empty, which[later], others[later])
        self.baselines[rows] = self._weights @ nobody.reshape(len(rows), count, -1)
        return Duels(
            which, others, np.tile(self._weights, len(rows)), nobody, everyone.repeat(count, axis=0)
        )

    def solve(
        self,
        rows: Array,
        allowances: Array,
        weighting: type[Weighting],
        generator: np.random.Generator,
    ) -> None:
        """Solve the rows afresh, each within its allowance of predictions beside the ends."""
        self.totals.clear(rows)
        with Progress(len(rows), "rows") as progress:
            for some in self.chunks(np.arange(len(rows))):
                self._solve_chunk(rows[some], allowances[some], weighting, generator)
                progress.advance(len(some))

    def _solve_chunk(
        self,
        rows: Array,
        allowances: Array,
        weighting: type[Weighting],
        generator: np.random.Generator,
    ) -> None:
        source, duels, sizes = self._source, self._duels(rows), self.sizes(rows)
        # For each duel, the predictions for each of its players, or 0 if it is enumerated.
        rates, solved = np.zeros(sizes.shape), sizes > 0
        self.sampled[rows] = table_costs(sizes).sum(axis=1) > allowances
        for k in np.flatnonzero(self.sampled[rows]).tolist():
            if (found := _rates(sizes[k], allowances[k])) is not None:
                rates[k] = found
            else:
                own = duels[k * sizes.shape[1] : (k + 1) * sizes.shape[1]]
                self._sample(own, sizes[k], int(allowances[k]), generator)
                solved[k] = False
        groups = defaultdict(list)
        kinds, members = np.unique(np.c_[sizes[solved], rates[solved]], axis=0, return_inverse=True)
        places = np.flatnonzero(solved)[np.argsort(members.ravel(), kind="stable")]
        for (k, rate), some in zip(
            kinds, np.split(places, np.cumsum(np.bincount(members.ravel()))), strict=False
        ):
            groups[_route(int(k), rate)].append(some)
        for (k, pairs, count), parts in groups.items():
            alike = duels[np.concatenate(parts)]
            if pairs:
                alike = alike[np.arange(len(alike)).repeat(count)]
                alike.weights[:] /= count
                by_regression(source, alike, design_for(k, pairs), generator, self.totals)
            elif count:
                by_walks(source, alike, k, count, generator, self.totals)
            else:
                by_tables(source, alike, k, weighting, self.totals)

    def _sample(
        self, duels: Duels, sizes: Array, allowance: int, generator: np.random.Generator
    ) -> None:
        mixer, row = self._source.masker.mixer, duels.rows[0]
        if mixer.weights is None:  # Equal shares can be drawn without replacement.
            each = np.searchsorted(self._others, mixer.originals())
            duels, sizes = duels[each], sizes[each]
            duels.weights[:] = 1 / len(each)
        by_sampling(self._source, duels, sizes, self.active[row], allowance, generator, self.totals)

    def least_allowance(self, sizes: Array) -> Array:
        """For each row of sizes, the fewest predictions that give an estimate with errors."""
        each = np.minimum(table_costs(sizes), _TO_WALK * sizes).sum(axis=1)
        sampled = 3 * FEWEST_DUELS // 2 * walk_costs(sizes).max(axis=1)
        return np.minimum(each, sampled) if len(self._others) >= FEWEST_DUELS else each

    def errors(self) -> tuple[Array, Array]:
        """The standard errors, and their degrees of freedom."""
        totals = self.totals
        flat = totals.variances <= _FLAT * totals.jumps**2
        with np.errstate(invalid="ignore", divide="ignore"):
            dof = np.maximum(2 * totals.variances**2 / totals.concentrations, 1)
        unseen = np.where(totals.jumps > 0, totals.jumps, totals.rarities)
        stderr = np.where(flat, RULE_OF_THREE * unseen, np.sqrt(totals.variances))
        return stderr, np.where(flat | np.isnan(dof), np.inf, dof)


def _rates(sizes: Array, allowance: float) -> Array | None:
    """Small duels are enumerated and the others share the rest, unless that is too little."""
    tabled, costs = sizes < 2, table_costs(sizes)
    while True:
        rate = (allowance - costs[tabled].sum()) / sizes[~tabled].sum()
        cheap = ~tabled & (costs <= max(rate, _TO_WALK) * sizes)
        if not cheap.any() or (tabled | cheap).all():
            return np.where(tabled, 0, rate) if rate >= _TO_WALK else None
        tabled |= cheap


def _route(k: int, rate: float) -> tuple[int, int, int]:
    """The players, the pairs of each design, and the number of designs, or else of walks."""
    if not rate:
        return k, 0, 0
    if rate < _TO_REGRESS or not FEWEST_PLAYERS <= k <= MOST_PLAYERS:
        return k, 0, int(rate * k / (2 * (k - 1)))
    count = -(-int(rate * k) // (2 * k + 4 * _MOST_PAIRS))
    return k, max(_rounded_down(int(rate * k / count - 2 * k) // 4), least_pairs(k)), count
