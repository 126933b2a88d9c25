"""The nucleolus, the prenucleolus and a point of the prekernel."""

import numpy as np

from cgt._util.display import show
from cgt._util.progress import Progress
from cgt.base.game import Game, exact_twin, is_typed, require_game
from cgt.base.numbers import Array, to_result
from cgt.base.rounding import rounding_refusal
from cgt.results.allocation import Allocation
from cgt.solutions.stability.kohlberg import meets_kohlberg
from cgt.solutions.stability.programme import Programme, Round
from cgt.solutions.stability.surplus import Surplus, surplus_of
from cgt.structure.nucleolus import nucleolus_of
from cgt.structure.scales import loses_digits


def _require_imputations(surplus: Surplus) -> None:
    if surplus.gains[-1] >= 0:
        return
    if -surplus.gains[-1] <= surplus.rounding_in(dict.fromkeys(surplus.singles.tolist(), 1)):
        if surplus.typed:
            raise rounding_refusal("whether the game has an imputation")
        surplus.gains[-1] = surplus.table[-1] = 0
    else:
        alone = to_result(surplus.alone, surplus.exact).sum()
        sums = np.array([alone, alone + surplus.sign * surplus.gain(surplus.grand)])
        alone, together = to_result(sums, surplus.typed)
        verb, than = ("get", "more") if surplus.sign > 0 else ("pay", "less")
        raise ValueError(
            f"the game has no imputation, and so no nucleolus: alone the players {verb} "
            f"{show(alone, None)} in all, which is {than} than the {show(together, None)} that "
            f"they {verb} together; cgt.prenucleolus needs none"
        )


def lower_excesses(surplus: Surplus, individually_rational: bool) -> tuple[Array, list[Round]]:
    """The payoff of the (pre)nucleolus, and the rounds that lead to it."""
    if individually_rational:
        _require_imputations(surplus)
    rounds = []
    with Progress(surplus.n - 1, "rounds at most") as progress:
        for step in Programme(surplus, individually_rational).rounds():
            payoff = step.payoff
            rounds += [step] if step.weights else []
            progress.advance()
    if surplus.exact and not meets_kohlberg(surplus, payoff, rounds, individually_rational):
        raise RuntimeError("the result fails Kohlberg's criterion, which is a fault in cgt")
    return payoff, rounds


def _solve(game: Game, exact: bool, individually_rational: bool, name: str) -> Allocation:
    require_game(game)
    exact = exact or is_typed(game)
    twin = exact_twin(game) if exact or loses_digits(game) else game
    if (known := nucleolus_of(twin, exact or twin is not game)) is not None:
        return Allocation.of(twin, name, to_result(known, exact))
    surplus = surplus_of(game, exact, f"the {name.lower()}")
    payoff = lower_excesses(surplus, individually_rational)[0]
    if surplus.is_too_coarse(payoff):
        surplus = surplus.in_fractions()
        payoff = lower_excesses(surplus, individually_rational)[0]
    return Allocation.of(game, name, surplus.to_game(payoff), surplus.baseline)


def nucleolus(game: Game, exact: bool = False) -> Allocation:
    """The imputation that makes the largest excess least, then the next largest, and so on.

    A coalition's excess is its worth less its pay, or in a cost game what it pays beyond its own
    cost. An imputation shares out v(N) - v(empty) and leaves no player worse off than alone.
    Bankruptcy, airport and unanimity games are solved at any size, also when they are scaled,
    grouped or shifted by an additive game, and other games up to 28 players.

    Parameters
    ----------
    game : Game
    exact : bool
        Return Fractions, verified by Kohlberg's criterion.

    Returns
    -------
    Allocation

    Raises
    ------
    ValueError
        If there is no imputation.

    Examples
    --------
    >>> import cgt
    >>> cgt.nucleolus(cgt.TableGame([0, 0, 0, 2, 0, 0, 0, 4], players="ABC"), exact=True)
    Nucleolus
    player  value
    A         3/2
    B         3/2
    C           1
    """
    return _solve(game, exact, True, "Nucleolus")


def prenucleolus(game: Game, exact: bool = False) -> Allocation:
    """As the nucleolus, but a player may end up worse off than alone. It always exists.

    Parameters
    ----------
    game : Game
    exact : bool
        Return Fractions, verified by Kohlberg's criterion.

    Returns
    -------
    Allocation

    Examples
    --------
    >>> import cgt
    >>> cgt.prenucleolus(cgt.TableGame([0, 0, 0, 10, 0, 0, 0, 2])).values
    array([ 3.,  3., -4.])
    """
    return _solve(game, exact, False, "Prenucleolus")


def prekernel(game: Game, exact: bool = False) -> Allocation:
    """A payoff at which each of any two players has as strong a complaint against the other.

    The prekernel may hold many points. This is the one that it always holds, the prenucleolus.

    Parameters
    ----------
    game : Game
    exact : bool
        Return Fractions.

    Returns
    -------
    Allocation

    Examples
    --------
    >>> import cgt
    >>> cgt.prekernel(cgt.WeightedVotingGame([2, 1, 1, 1], 3)).values
    array([0.4, 0.2, 0.2, 0.2])
    """
    return _solve(game, exact, False, "Prekernel point")
