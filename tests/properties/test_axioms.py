import numpy as np
import pytest

import cgt


def equal_split(game):
    return dict.fromkeys(game.players, game(game.players) / game.n)


def in_order(game):
    return np.diff([game(game.players[:k]) for k in range(game.n + 1)])


def proportional(game):
    alone = np.array([game([p]) for p in game.players])
    return alone / alone.sum() * game(game.players)


def refuted(report):
    assert {check.holds for check in report.values()} <= {None, False}
    return {name for name, check in report.items() if check.holds is False}


@pytest.mark.parametrize(
    ("rule", "broken"),
    [
        (cgt.shapley, set()),
        (cgt.shapley_shubik, set()),
        (cgt.banzhaf, {"efficiency"}),
        (equal_split, {"null_player", "monotonicity"}),
        (in_order, {"symmetry"}),
        (
            lambda game: -cgt.shapley(game).values,
            {"efficiency", "monotonicity", "coalitional_monotonicity"},
        ),
        (proportional, {"additivity", "monotonicity"}),
    ],
)
def test_textbook_rules(rule, broken):
    assert refuted(cgt.check_axioms(rule, tries=100)) == broken


def test_witnesses_are_small_and_true():
    (game,) = cgt.check_axioms(cgt.banzhaf)["efficiency"].witness.games
    assert (game.n, np.abs(game.values).max()) == (3, 1)
    assert sum(cgt.banzhaf(game)) != game(game.players)

    witness = cgt.check_axioms(equal_split)["null_player"].witness
    assert witness.games[0].n == 2
    assert cgt.check_null_player(witness.games[0], witness.players[0])

    v, w = cgt.check_axioms(proportional)["additivity"].witness.games
    assert not np.allclose(proportional(v) + proportional(w), proportional(v + w))
    assert np.abs([v.values, w.values]).max() <= 2


def test_a_faulty_rule_is_not_mistaken_for_a_sound_one():
    with pytest.raises(ValueError, match="refused every game"):
        cgt.check_axioms(lambda game: 1 / 0)
    with pytest.raises(ValueError, match="1 items for 2 players"):
        cgt.check_axioms(lambda game: [1])
    with pytest.raises(AttributeError):
        cgt.check_axioms(lambda game: game.nonsense)
