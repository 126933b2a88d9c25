"""The one abstraction: named players, and worths for batches of coalitions."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cgt.core.arguments import require_choice
from cgt.core.display import preformatted
from cgt.core.numbers import (
    Array,
    Masks,
    Number,
    as_numbers,
    keeps_type,
    scalar,
    to_exact,
)
from cgt.core.players import Players, Roster, listing
from cgt.core.savable import Savable

if TYPE_CHECKING:
    from cgt.core.weighting import Weighting

Kind: TypeAlias = Literal["value", "cost"]

# The most numbers that one batch should put in a working array.
BATCH_CELLS = 2**21


class Game(Savable):
    """A cooperative game: a worth for every coalition of some named players.

    Games are immutable. They can be added, subtracted, scaled and shifted with ``+ - * /``.
    A new family subclasses this class and defines ``_evaluate(masks)``.

    Parameters
    ----------
    players : int or sequence of hashable
        The labels, or a count n for the labels 0..n-1.
    kind : {"value", "cost"}
        Whether worths are gains to share or costs to bear.

    Examples
    --------
    >>> import cgt
    >>> class Squared(cgt.Game):
    ...     def _evaluate(self, masks):
    ...         return masks.sum(axis=1) ** 2
    >>> game = Squared(["A", "B", "C"])
    >>> game({"A", "B"}), (2 * game + 1)({"A", "B"})
    (4, 9)
    """

    # Attributes that hold the game's numbers: arrays, games or tuples of games.
    _parameters: ClassVar[tuple[str, ...]] = ()
    _worths_are_exact = False
    _coarsest_epsilon = float(np.finfo(np.float64).eps)
    # Makes numpy leave `np.float64(2) * game` to __rmul__.
    __array_ufunc__ = None

    def __init__(self, players: Players | Roster, kind: Kind = "value") -> None:
        require_choice(kind, "kind", ("value", "cost"))
        self._roster = players if isinstance(players, Roster) else Roster(players)
        self._kind = kind

    @property
    def players(self) -> tuple[Hashable, ...]:
        """The players' labels, in order."""
        return self._roster.labels

    @property
    def n(self) -> int:
        """The number of players."""
        return len(self._roster)

    @property
    def kind(self) -> Kind:
        """Either "value" or "cost"."""
        return self._kind

    def __call__(self, coalition: Iterable[Hashable]) -> Number:
        """The worth of one coalition, given as any iterable of labels."""
        return scalar(self.evaluate(self._roster.mask(coalition)[None])[0])

    def evaluate(self, masks: ArrayLike) -> Array:
        """The worths of many coalitions.

        Parameters
        ----------
        masks : array_like of bool, shape (m, n)
            One row for each coalition, one column for each player.

        Returns
        -------
        numpy.ndarray, shape (m,)
            Floats, integers, Fractions or sympy expressions, as the game was given.

        Examples
        --------
        >>> import cgt
        >>> cgt.WeightedVotingGame([3, 2, 1], 4).evaluate([[1, 0, 1], [0, 1, 1]])
        array([1, 0])
        """
        masks = self._as_masks(masks)
        if len(masks) == 0:
            return np.zeros(0)
        step = self._batch_size
        parts = [self._checked(masks[i : i + step]) for i in range(0, len(masks), step)]
        if len(parts) == 1:
            return parts[0]
        joined = np.concatenate(parts)
        return as_numbers(joined, str) if joined.dtype == object else joined

    def _as_masks(self, masks: ArrayLike) -> Masks:
        array = np.asarray(masks)
        if array.ndim != 2 or array.shape[1] != self.n:
            raise ValueError(f"masks must have shape (m, {self.n}), not {array.shape}")
        if array.dtype != bool and not np.all((array == 0) | (array == 1)):
            raise ValueError("masks must hold only True and False, or 0 and 1")
        if hasattr(masks, "columns") and set(masks.columns) == set(self.players):
            array = array[:, Roster(masks.columns).order_of(self._roster)]
        return array.astype(bool, copy=False)

    def _checked(self, masks: Masks) -> Array:
        try:
            raw = self._evaluate(masks)
        except Exception as error:
            self._note_failure(error, masks)
            raise
        shape = getattr(raw, "shape", (len(raw),) if isinstance(raw, Sequence) else ())
        if tuple(shape) not in ((len(masks),), (len(masks), 1)):
            raise ValueError(
                f"the game must return one worth for each coalition, shape ({len(masks)},), "
                f"but it returned shape {tuple(shape)}"
            )
        self._note_precision(raw)
        worths = as_numbers(raw, lambda i: f"the worth of {self._roster.name(masks[i])}")
        return to_exact(worths) if self._worths_are_exact else worths

    def _note_failure(self, error: Exception, masks: Masks) -> None:
        note_coalitions(error, self._roster, masks)

    def _note_precision(self, numbers: Any) -> None:
        """Remember if worths were computed in less than double precision."""
        sample = numbers[-1] if isinstance(numbers, list | tuple) else numbers
        dtype = getattr(sample, "dtype", None)
        if isinstance(dtype, np.dtype) and dtype.kind == "f":
            self._coarsest_epsilon = max(self._coarsest_epsilon, float(np.finfo(dtype).eps))

    @property
    def _precision(self) -> float:
        """The relative rounding error of the float worths seen so far."""
        return max([self._coarsest_epsilon, *(game._precision for game in self._inner_games)])

    def _rounding_error(self, worths: Array) -> float:
        """The most that rounding adds to a sum of four worths, each a sum over the players."""
        if worths.dtype != np.float64:
            return 0
        # In single precision the worst case would hide real effects, so take the likely one.
        steps = 4 + self.n if self._precision < 1e-10 else 2 + math.sqrt(self.n)
        return steps * self._precision * max(float(worths.max()), -float(worths.min()))

    @property
    def _end_masks(self) -> Masks:
        return np.repeat([[False], [True]], self.n, axis=1)

    def _empty_and_grand(self) -> Array:
        return self.evaluate(self._end_masks)

    def _evaluate(self, masks: Masks) -> Any:
        """The worths of at most `_batch_size` valid masks."""
        raise NotImplementedError(f"{type(self).__name__} must define _evaluate(masks)")

    @property
    def _batch_size(self) -> int:
        return batch_size(self.n)

    @property
    def _one_by_one(self) -> bool:
        """Whether a batch takes as long as its coalitions would alone."""
        return self._batch_size == 1 or any(game._one_by_one for game in self._inner_games)

    @property
    def _inner_games(self) -> list[Game]:
        parts = (part for name in self._parameters for part in _parts(getattr(self, name)))
        return [part for part in parts if isinstance(part, Game)]

    @property
    def _keeps_type(self) -> bool:
        """Whether the game was built from Fractions or symbols."""
        parts = [part for name in self._parameters for part in _parts(getattr(self, name))]
        return any(p._keeps_type if isinstance(p, Game) else keeps_type(p) for p in parts)

    def _exact(self) -> Self:
        """The same game in rational arithmetic, in which 0.1 + 0.2 is 3/10."""
        twin = copy.copy(self)
        twin._worths_are_exact = True
        for name in self._parameters:
            held = getattr(self, name)
            parts = [p._exact() if isinstance(p, Game) else to_exact(p) for p in _parts(held)]
            setattr(twin, name, tuple(parts) if isinstance(held, tuple) else parts[0])
        return twin

    # Optional hooks. None means "no shortcut", and the caller enumerates.

    @property
    def _properties(self) -> frozenset[str]:
        """What the family guarantees by construction, such as "simple"."""
        return frozenset()

    def _table(self) -> Array | None:
        """All worths in bitmask order, if they are stored."""
        return None

    def _semivalue(self, weighting: Weighting) -> Array | None:
        """Each player's expected marginal contribution."""
        return None

    def _relative_banzhaf(self) -> Array | None:
        """A positive multiple of the Banzhaf values, in floats that do not underflow."""
        return None

    def _quota_curve(
        self, quotas: Sequence[Any], weighting: Weighting, relative: bool
    ) -> Array | None:
        """A voting game's semivalue at each quota; if `relative`, any multiple of each row."""
        return None

    def _nucleolus(self, exact: bool) -> Array | None:
        """The nucleolus, if it is the prenucleolus too and the empty coalition is worth 0."""
        return None

    def _core_point(self) -> Array | None:
        """A payoff in the core, if the empty coalition is worth 0."""
        return None

    def _whole_weights(self) -> tuple[tuple[int, ...], int] | None:
        """Whole weights and a quota, if the game is one weighted vote."""
        return None

    def _merged(self, roster: Roster, blocks: list[list[int]]) -> Game | None:
        """The game of this family in which each block acts as one, and everyone else is absent."""
        return None

    @property
    def _rule_note(self) -> str | None:
        """A choice that shaped the worths, which results must name."""
        return None

    def _for_sampling(self) -> Game:
        """The game to sample, if one worth of this game would take many evaluations."""
        return self

    def _delegated(self, manage: Callable[[Game], Game]) -> Game:
        """The same game, with its costly evaluations passed through `manage`."""
        return manage(self)

    def _simpler(self) -> Iterator[Game]:
        """Games of this family on the same players that are one step simpler."""
        return iter(())

    def _combine(self, factor: Number, other: Any = 0, other_factor: int = 1) -> Game:
        from cgt.core.combination import combine

        return combine(self, factor, other, other_factor)

    def __add__(self, other: Game | Number) -> Game:
        return self._combine(1, other)

    __radd__ = __add__

    def __sub__(self, other: Game | Number) -> Game:
        return self._combine(1, other, -1)

    def __rsub__(self, other: Number) -> Game:
        return self._combine(-1, other)

    def __neg__(self) -> Game:
        return self._combine(-1)

    def __mul__(self, factor: Number) -> Game:
        return self._combine(factor)

    __rmul__ = __mul__

    def __truediv__(self, divisor: Number) -> Game:
        from cgt.core.combination import LinearCombination

        return LinearCombination([self], [1], 0, divisor)

    @property
    def _kind_argument(self) -> str:
        return ", kind='cost'" if self.kind == "cost" else ""

    def __repr__(self) -> str:
        return f"{type(self).__name__}(players=[{listing(self.players)}]{self._kind_argument})"

    def _repr_html_(self) -> str:
        return preformatted(repr(self))


def note_coalitions(error: Exception, roster: Roster, masks: Masks, where: str = "") -> None:
    """Say what was being evaluated, unless something closer to the fault already has."""
    if not any(note.startswith("while ") for note in getattr(error, "__notes__", ())):
        first, last = roster.name(masks[0]), roster.name(masks[-1])
        what = (
            first
            if len(masks) == 1
            else f"a batch of {len(masks):,} coalitions, from {first} to {last}"
        )
        error.add_note(f"while evaluating {what}{where}")


def _parts(held: Any) -> tuple[Any, ...]:
    return held if isinstance(held, tuple) else (held,)


def batch_size(cells: int) -> int:
    """How many coalitions fit in a batch when each needs this many numbers: a power of two."""
    return 1 << min(14, max(BATCH_CELLS // max(cells, 1), 1).bit_length() - 1)


def require_game(game: object) -> None:
    """Refuse anything but a game, and say how to make one."""
    if not isinstance(game, Game):
        raise TypeError(
            f"game must be a cgt game, not {type(game).__name__}: wrap worths in cgt.TableGame "
            "or a function in cgt.FunctionGame"
        )
