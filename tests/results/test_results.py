import io
import subprocess
import sys
from fractions import Fraction as F

import numpy as np
import pytest
from matplotlib.figure import Figure

import cgt
from cgt._util import progress

AWKWARD = ["<b>&", "$x_$", "two\nlines", ("a", 1)]


def test_look_up_is_always_by_label():
    result = cgt.shapley(cgt.games.AdditiveGame({2: 10, 0: 20, 1: 30}))
    assert (result[0], list(result), len(result), 2 in result) == (20, [10, 20, 30], 3, True)
    assert result.to_pandas().to_dict() == result.to_dict() == {2: 10, 0: 20, 1: 30}
    for error in (KeyError, ValueError):
        with pytest.raises(error, match="unknown player 3"):
            result[3]


def test_labels_stay_text():
    result = cgt.shapley(cgt.games.AdditiveGame([1, 2, 3, 4], AWKWARD))
    assert "<td>&lt;b&gt;&amp;</td>" in result._repr_html_()
    assert len(repr(result).splitlines()) == 6
    assert list(result.to_pandas().index) == AWKWARD
    axes = result.plot(Figure().subplots())
    axes.figure.savefig(io.BytesIO())
    assert axes.get_yticklabels()[1].get_text() == "$x_$"


def test_long_results_are_shortened_and_numbers_are_not():
    assert len(repr(cgt.shapley(cgt.games.AdditiveGame(np.arange(5000)))).splitlines()) == 23
    assert "1700003600" in repr(cgt.shapley(cgt.games.AdditiveGame([1.7e9 + 3600])))
    assert "0" * 5000 in repr(cgt.shapley(cgt.games.AdditiveGame([F(1, 10**5000)])))


@pytest.mark.parametrize("terminal", [False, True])
def test_progress_shows_only_on_a_terminal(monkeypatch, terminal):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "PATIENCE_SECONDS", 0)
    cgt.shapley(cgt.FunctionGame(len, 8))
    assert ("/256" in screen.getvalue()) == terminal


def test_a_classroom_game_loads_nothing_but_numpy():
    script = """
import sys, cgt
games = [cgt.TableGame([0, 0, 0, 1, 0, 1, 1, 1]), cgt.WeightedVotingGame([3, 2, 1], 4)]
for game in games:
    cgt.shapley(game), cgt.shapley_shubik(game, exact=True), cgt.banzhaf(game, normalize=True)
    cgt.dividends(game), cgt.power_curve(game, [1])
heavy = "numba", "scipy", "sympy", "networkx", "pandas", "matplotlib"
print([name for name in heavy if name in sys.modules])
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout.strip() == "[]"


def test_an_allocation_from_plain_data():
    backwards = cgt.Allocation("weights", ["B", "A"], [1, 2])
    assert cgt.Allocation("mine", "AB", backwards).to_dict() == {"A": 2, "B": 1}
    assert cgt.Allocation("mine", "AB", {"B": 1, "A": 2}, 0).values.tolist() == [2, 1]
    assert cgt.weighted_shapley(cgt.TableGame({"A": 0, "B": 0, "AB": 3}), backwards)["A"] == 2
    for values, baseline, message in (
        ([1], 0, "1 items for 2 players"),
        ([1, float("nan")], 0, "player 'B'"),
        ([1, 2], float("nan"), "baseline"),
    ):
        with pytest.raises(ValueError, match=message):
            cgt.Allocation("mine", "AB", values, baseline)
