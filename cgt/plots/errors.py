"""Estimators' errors against their budgets."""

from typing import Any

import numpy as np

from cgt.plots.canvas import COLOURS, axes_for, legend, require_type, short
from cgt.studies.comparison import Comparison


def plot_errors(comparison: Comparison, ax: Any = None) -> Any:
    """Draw each method's mean squared error against the budget, with its bootstrap interval.

    Both axes are logarithmic. Errors at the level of rounding are drawn as triangles on a floor.

    Parameters
    ----------
    comparison : Comparison
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import cgt
    >>> game = cgt.games.random_coverage(10, rng=0)
    >>> ax = cgt.plots.plot_errors(cgt.compare_estimators(game, ["mc", "ops"], [500, 2000], 5))
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['mc', 'ops']
    """
    require_type(comparison, Comparison, "comparison", "what cgt.compare_estimators returns")
    ax, entries, errors = axes_for(ax), [], comparison["mse"]
    exact = errors <= 1e-18 * np.mean(comparison.truth**2)
    floor = errors[~exact].min() / 30 if not exact.all() else 1e-18
    for k, method in enumerate(dict.fromkeys(row["method"] for row in comparison)):
        rows = [
            i for i in np.argsort(comparison["budget"]) if comparison.rows[i]["method"] == method
        ]
        x, colour = comparison["budget"][rows], COLOURS[k % len(COLOURS)]
        mse, low, high = (
            np.maximum(comparison[key][rows], floor) for key in ("mse", "mse_low", "mse_high")
        )
        (line,) = ax.loglog(
            x, mse, color=colour, marker="os^PXD"[k % 6], markersize=4, markevery=~exact[rows]
        )
        ax.vlines(x, low, high, color=colour, linewidth=1)
        ax.plot(x[exact[rows]], mse[exact[rows]], "v", color=colour, markerfacecolor="white")
        entries.append((line, short(method)))
    if exact.any():
        entries.append((ax.plot([], [], "kv", markerfacecolor="white")[0], "no error"))
    if len(budgets := np.unique(comparison["budget"])) <= 8:
        ax.set_xticks(budgets, [f"{budget:,}" for budget in budgets])
        ax.set_xticks([], minor=True)
    ax.set(xlabel="budget, in evaluations", ylabel="mean squared error")
    legend(ax, entries)
    return ax
