"""The core inside the set of imputations: a triangle for three players, a tetrahedron for four."""

import textwrap
from itertools import combinations
from typing import Any

import numpy as np

from cgt.base.game import Game, require_game
from cgt.base.lattice import masks_at
from cgt.base.numbers import Array
from cgt.games.table import to_table
from cgt.plots.canvas import BLUE, COLOURS, PLAIN, RED, axes_for, floats, legend, short
from cgt.solutions.stability.nucleolus import nucleolus
from cgt.solutions.stability.surplus import surplus_of
from cgt.solutions.stability.vertices import core_vertices
from cgt.solutions.values.semivalues import shapley


def _corners(n: int, turn: float) -> Array:
    """Where each player takes all of the gains, on the page."""
    if n == 3:
        return np.array([[0, 0], [1, 0], [0.5, np.sqrt(3) / 2]])
    angles, tilt = np.radians(turn + np.array([158, 278, 38])), np.radians(20)
    base = np.c_[np.cos(angles), np.sin(angles) * np.sin(tilt)] / np.sqrt(3)
    return np.vstack([base, [0, np.sqrt(2 / 3) * np.cos(tilt)]])


def _around(points: Array) -> Array:
    x, y = (points - points.mean(axis=0)).T
    return points[np.argsort(np.arctan2(y, x))]


def _draw_frame(ax: Any, game: Game, corners: Array, captions: list[str]) -> None:
    for ends in combinations(corners, 2):
        ax.plot(*np.transpose(ends), color="black", linewidth=0.9, zorder=1)
    for player, corner, share in zip(game.players, corners, captions, strict=True):
        x, y = corner - corners.mean(axis=0)
        beside = len(corners) == 4 and abs(x) > 1.5 * abs(y)
        across, up = (int(np.sign(x)), 0) if beside else (0, 1 if y > 0 else -1)
        name = textwrap.fill(short(player, 30), 15 if beside else 30)
        ax.annotate(
            f"{name}\n{share}",
            corner,
            (7 * across, 7 * up),
            textcoords="offset points",
            ha=("center", "left", "right")[across],
            va=("center", "bottom", "top")[up],
            size=9,
            **PLAIN,
        )
    ax.set_aspect("equal")
    ax.margins(0.24, 0.12)
    ax.set_axis_off()


def _draw_core(ax: Any, shares: Array, gains: Array, corners: Array) -> Any:
    """Draw each face, however flat the core is, and return something for the legend."""
    n, points = len(corners), shares @ corners
    tight = np.abs(masks_at(np.arange(1 << n), n) @ shares.T - gains[:, None]) < 1e-9
    faces = (
        [points]
        if n == 3
        else [points[on] for on in np.unique(tight[1:-1], axis=0) if on.any() and not on.all()]
    )
    flat = n == 4 and np.linalg.matrix_rank(shares - shares[0], 1e-9) < 3
    for face in [points] if flat else faces:
        (patch,) = ax.fill(
            *_around(face).T,
            facecolor=(BLUE, 0.3 if n == 3 or flat else 0.16),
            edgecolor=BLUE,
            linewidth=1.2,
        )
    ax.plot(*points.T, "o", color=BLUE, markersize=3 if len(points) > 2 else 7)
    return patch


def plot_core(game: Game, ax: Any = None, *, turn: float = 0) -> Any:
    """Draw the core of a game of three or four players, with the Shapley value and the nucleolus.

    At each corner, one player takes all that cooperation gains or saves. In a triangle, dashed
    lines show where a pair gets exactly its worth.

    Parameters
    ----------
    game : Game
        All players together must do better than alone.
    ax : matplotlib.axes.Axes, optional
        Ordinary axes, also for four players.
    turn : float
        For four players, the degrees by which to turn the tetrahedron.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import cgt
    >>> ax = cgt.plots.plot_core(cgt.games.BankruptcyGame(200, [100, 200, 300]))
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['core', 'Shapley value (33.3, 83.3, 83.3)', 'nucleolus (50, 75, 75)']
    """
    require_game(game)
    if game.n not in (3, 4):
        raise ValueError(f"a core can be drawn for 3 or 4 players, not {game.n}")
    game = to_table(game)
    surplus, corners = surplus_of(game, False, "drawing the core"), _corners(game.n, turn)
    total, alone = float(surplus.gains[-1]), floats(surplus.alone)
    if total <= surplus.rounding_in(dict.fromkeys(surplus.singles.tolist(), 1)):
        raise ValueError(
            "all players together do no better than alone, so there is no room to draw"
        )

    def shares(payoffs: Any) -> Array:
        return surplus.sign * (floats(payoffs) - alone) / total

    ax, gains, vertices = axes_for(ax, 6.4, 5.6), floats(surplus.gains) / total, core_vertices(game)
    places, verb = (
        max(3 - int(np.floor(np.log10(total))), 0),
        "gets" if surplus.sign > 0 else "pays",
    )

    def shown(amount: float) -> str:  # Four digits of the gains, however large the worths are.
        return f"{round(float(amount), places) + 0.0:.15g}"

    _draw_frame(ax, game, corners, [f"{verb} {shown(x)}" for x in alone + surplus.sign * total])
    for outsider in range(3) if game.n == 3 else ():
        if 0 < (needed := gains[7 - (1 << outsider)]) < 1:
            ends = needed * np.delete(corners, outsider, axis=0) + (1 - needed) * corners[outsider]
            ax.plot(*ends.T, color="grey", linestyle="--", linewidth=0.8, zorder=1)
    if len(vertices):
        entries = [(_draw_core(ax, shares(vertices), gains, corners), "core")]
    else:
        entries = [(ax.plot([], [], " ")[0], "the core is empty")]
    marks = (("Shapley value", shapley, "D", RED, 8), ("nucleolus", nucleolus, "*", COLOURS[-1], 9))
    for name, solution, marker, colour, size in marks:
        payoff = floats(solution(game).values)
        (point,) = ax.plot(
            *shares(payoff) @ corners, marker, color=colour, markersize=size, zorder=4
        )
        entries.append((point, f"{name} ({', '.join(map(shown, payoff))})"))
    legend(ax, entries, loc="upper center", bbox_to_anchor=(0.5, -0.02))
    return ax
