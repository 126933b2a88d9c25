"""Worked steps arrive at the solvers' answers, and names stay text in every form."""

import re
from fractions import Fraction as F
from html.parser import HTMLParser

import pytest
import sympy

import cgt
from cgt import games, steps
from tests.solutions.test_stability import tied_table

NAMES = ["<script>&", r"[\input{x}_%", "$5 #1 ~^"]
VOTES = cgt.WeightedVotingGame([2, 1, 1], 3, NAMES)
WORKED = [steps.orderings, steps.pivots, steps.swings, steps.nucleolus]


@pytest.mark.parametrize("seed", range(25))
def test_steps_agree_with_the_solvers(seed):
    table = (
        cgt.TableGame(tied_table(seed) * 0.1 + 2, kind="value")
        if seed % 2
        else cgt.TableGame(-tied_table(seed), kind="cost")
    )
    vote = games.random_voting(2 + seed % 4, high=5, rng=seed)
    assert list(steps.orderings(table).result) == list(cgt.shapley(table, exact=True))
    assert list(steps.pivots(vote).result) == list(cgt.shapley_shubik(vote, exact=True))
    assert steps.swings(vote).footer[0][1:] == list(cgt.banzhaf_swings(vote))
    for pre, solution in ((False, cgt.nucleolus), (True, cgt.prenucleolus)):
        rows = steps.nucleolus(table, pre).rows
        assert rows[-1][3:] == list(solution(table, exact=True))
        assert [row[1] for row in rows] == sorted({row[1] for row in rows}, reverse=True)
    assert rows[0][1] == cgt.least_core(table, exact=True).epsilon


def test_a_player_held_at_its_own_worth():
    first = steps.nucleolus(cgt.TableGame([0, 0, 0, 10, 0, 0, 0, 2], "ABC")).rows[0]
    assert first == ["1", 8, "{A, B}; C no worse off than alone", "", "", 0]


def test_symbols_and_a_lone_player():
    a = sympy.Symbol("a")
    assert r"$\frac{a}{2}$" in steps.orderings(cgt.TableGame([0, 0, 0, a])).to_latex()
    assert r"\textit{\}\%}" in steps.orderings(cgt.TableGame([0, sympy.Symbol("}%")])).to_latex()
    assert [list(work(cgt.TableGame([0, 1])).result) for work in WORKED] == [[1]] * 4


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(
    "item",
    [
        *(work(VOTES) for work in WORKED),
        VOTES,
        VOTES & VOTES,
        cgt.to_table(VOTES),
        cgt.CoverageGame([{1}, {2}, {1, 2}], players=NAMES),
        cgt.check_submodular(VOTES),
        cgt.check_balanced(VOTES),
        cgt.check_all(VOTES),
        cgt.coleman(VOTES),
        cgt.interactions(VOTES),
    ],
    ids=lambda item: type(item).__name__,
)
def test_names_stay_text_in_html(item):
    page = Page(item._repr_html_())
    assert NAMES[0] in page.text
    assert page.tags <= {"table", "caption", "thead", "tbody", "tfoot", "tr", "th", "td", "pre"}


@pytest.mark.parametrize("item", [*(work(VOTES) for work in WORKED), cgt.shapley(VOTES, True)])
def test_names_stay_text_in_latex(item):
    latex = item.to_latex()
    assert r"{[}\textbackslash{}input\{x\}\_\%" in latex
    assert r"\$5 \#1 \textasciitilde{}\textasciicircum{}" in latex
    assert (
        len(
            {len(re.findall(r"(?<!\\)&", row)) for row in latex.splitlines() if row.endswith(r"\\")}
        )
        == 1
    )


def test_displaying_a_game_evaluates_nothing():
    assert "FunctionGame" in cgt.FunctionGame(pytest.fail, 3)._repr_html_()
    assert "(65,516 more)" in games.random_table(16, rng=0)._repr_html_()


def test_refusals():
    with pytest.raises(cgt.TooLargeError, match="up to 7 players, not 8"):
        steps.orderings(games.GloveGame(4, 4))
    with pytest.raises(ValueError, match="needs a simple game"):
        steps.pivots(cgt.TableGame([0, F(1, 2), 0, 1]))


def test_long_floats_print_as_decimals():
    worked = steps.orderings(cgt.FunctionGame(lambda s: sum(s) ** 0.5, [1, 2]))
    assert ("(rounded)" in repr(worked), "$0.732051$" in worked.to_latex()) == (True, True)


def test_steps_keep_a_threshold_s_rule():
    game = cgt.ThresholdGame(cgt.TableGame({"A": 0.7, "B": 0.1, "AB": 0.5}), 0.6)
    assert steps.pivots(game).result.rule.startswith("monotone cover")
