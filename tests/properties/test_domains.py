"""A symbolic claim holds only where the game's worths are defined."""

import pytest
import sympy
from sympy import Piecewise

import cgt

a, b = sympy.symbols("a b")
CHECKS = [
    cgt.check_additive,
    cgt.check_balanced,
    cgt.check_constant_sum,
    cgt.check_convex,
    cgt.check_superadditive,
    lambda game: cgt.check_symmetric(game, 0, 1),
    lambda game: cgt.check_core(game, [game([0]), game([1])]),
]


def twins(worth):
    return cgt.TableGame([0, worth, worth, 2 * worth], order="size")


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize(
    ("worth", "inside", "outside"),
    [
        (Piecewise((a, a > 0)), [1], [0, -1]),
        (Piecewise((1, a < -1), (2, (a > 1) & (a < 3))), [-2, 2], [-1, 0, 3]),
        (Piecewise((0, a < -2), (sympy.sqrt(a), True)), [-3, 0], [-1]),
        (Piecewise((a * b, a > b)), [2], [1, 0]),
        (sympy.log(a), [2], [0, -1]),
        (1 / (a - 1), [0, 2], [1]),
    ],
)
def test_worths_that_cancel_still_need_to_be_defined(check, worth, inside, outside):
    found = check(twins(worth))
    assert found.holds is None
    for value in inside + outside:
        assert bool(found.condition.subs({a: value, b: 1})) == (value in inside)


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize(
    "worth",
    [
        Piecewise((a, a > b), (b, True)),
        Piecewise((a, a > 0), (0, a <= 0)),
        Piecewise((sympy.sqrt(a), a > 0), (0, True)),
        b / (1 + a**2),
        sympy.sqrt(sympy.Symbol("p", positive=True)),
    ],
)
def test_worths_that_are_always_defined(check, worth):
    assert check(twins(worth)).holds is True


@pytest.mark.parametrize("check", [cgt.check_essential, cgt.check_monotone, cgt.check_balanced])
def test_a_constant_with_a_gap(check):
    game = cgt.TableGame([0, 0, 0, Piecewise((1, a > 0))], order="size")
    assert check(game).condition == (a > 0)
