"""Pictures hold the right numbers, and names stay text in them."""

import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from numpy.testing import assert_allclose

import cgt
from cgt import games, plots

NAMES = [r"$\frac{$", "_hidden", "50% & <b>", "line\nbreak"]
VOTES = cgt.WeightedVotingGame([4, 3, 2, 1], 6, NAMES)
CONVEX = cgt.FunctionGame(lambda s: len(s) ** 2 + (NAMES[0] in s) * len(s), NAMES)
PICTURES = {
    "allocation": lambda ax: cgt.estimate_shapley(VOTES, 200, "mc", 0).plot(ax, sort=True),
    "waterfall": lambda ax: plots.plot_waterfall(cgt.shapley(VOTES, exact=True), ax),
    "weights": lambda ax: plots.plot_weights(VOTES, ax, power=cgt.banzhaf(VOTES)),
    "curve": lambda ax: cgt.power_curve(VOTES, ["majority", "2/3", 9], exact=True).plot(ax),
    "triangle": lambda ax: plots.plot_core(cgt.subgame(CONVEX, NAMES[:3]), ax),
    "tetrahedron": lambda ax: plots.plot_core(CONVEX, ax),
    "ranks": lambda ax: plots.plot_rank_moments(VOTES, ax, statistic="variance", players=NAMES[:2]),
    "covariance": lambda ax: plots.plot_covariance(VOTES, ax),
    "errors": lambda ax: cgt.compare_estimators(VOTES, {NAMES[0]: "mc", "b": "auto"}, 90, 3).plot(
        ax
    ),
}


@pytest.mark.parametrize("name", PICTURES)
def test_it_draws_on_the_given_axes_with_names_as_text(name):
    ax = Figure().subplots()
    assert PICTURES[name](ax) is ax
    ax.figure.savefig(io.BytesIO())  # Read as a formula, the first name would raise here.
    assert any(NAMES[0] in text.get_text() for text in ax.figure.findobj(Text))


def test_error_bars_are_the_intervals():
    estimate = cgt.estimate_shapley(VOTES, 200, "mc", 0)
    segments = np.array(estimate.plot(level=0.9).collections[0].get_segments())
    assert_allclose(segments[:, :, 0].T, estimate.interval(0.9))


def test_a_waterfall_ends_at_the_prediction():
    found = cgt.explain(lambda x: 5 + x @ np.arange(-3, 4), np.ones((2, 7)), np.zeros(7))
    bars = plots.plot_waterfall(found, row=1, most=4).patches
    assert_allclose([bar.get_width() for bar in bars], [-3, 3, -2, 2])
    assert bars[-1].get_x() + bars[-1].get_width() == pytest.approx(5)
    with pytest.raises(ValueError, match="2 rows: choose one"):
        plots.plot_waterfall(found)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_triangle(sign):
    worths = np.array([0, 0, 0, 0, 0, 0, 100, 200]) + np.array([0, 1, 2, 3, 4, 5, 6, 7])
    ax = plots.plot_core(cgt.TableGame(sign * worths, kind="value" if sign > 0 else "cost"))
    height = np.sqrt(3) / 2
    corners = sorted(map(tuple, ax.patches[0].get_xy()[:-1].round(9)))
    assert_allclose(corners, [(0.25, height / 2), (0.5, 0), (0.5, height), (1, 0)], atol=1e-9)
    assert_allclose(ax.lines[-1].get_xydata(), [[0.375 + 0.1875, 0.375 * height]])


@pytest.mark.parametrize(
    ("game", "first"),
    [
        (VOTES, "the core is empty"),
        (games.GloveGame(1, 3), "core"),
        (games.GloveGame(2, 2), "core"),
    ],
)
def test_empty_and_flat_cores(game, first):
    assert plots.plot_core(game).get_legend().get_texts()[0].get_text() == first


def test_rounding_is_not_marked_as_a_violation():
    game = games.AdditiveGame([0.1, 0.2, 0.3, 1e4, 0.7])
    assert len(plots.plot_covariance(game).collections[0].get_offsets()) == 0


def test_many_players():
    college = games.voting_body("us-electoral-college")
    texts = cgt.power_curve(college, [270, 400]).plot().get_legend().get_texts()
    assert [texts[k].get_text() for k in (0, 4, -1)] == [
        "California",
        "Illinois, Pennsylvania",
        "the other 42",
    ]
    assert cgt.shapley(games.AirportGame(range(5000))).plot().get_ylabel() == "player, by position"


@pytest.mark.parametrize(
    ("draw", "error", "message"),
    [
        (lambda: plots.plot_core(games.GloveGame(2, 3)), ValueError, "3 or 4 players, not 5"),
        (
            lambda: plots.plot_core(games.AdditiveGame([1, 2, 3])),
            ValueError,
            "no better than alone",
        ),
        (lambda: plots.plot_weights(VOTES & VOTES), TypeError, "WeightedVotingGame"),
        (lambda: plots.plot_allocation(VOTES), TypeError, "a result such as"),
        (
            lambda: plots.plot_rank_moments(cgt.estimate_shapley(VOTES, 99)),
            ValueError,
            "keeps no moments",
        ),
    ],
)
def test_refusals(draw, error, message):
    with pytest.raises(error, match=message):
        draw()


def test_the_legend_has_the_digits_of_the_gains():
    game = cgt.TableGame([1000, 1000, 1000, 2000, 2000, 2000.3, 3000.5], order="size")
    assert (
        plots.plot_core(game).get_legend().get_texts()[2].get_text()
        == "nucleolus (1000.1, 1000.2, 1000.2)"
    )
