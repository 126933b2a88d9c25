"""Pictures of results, drawn with matplotlib."""

from typing import Any

import numpy as np

from cgt.core.allocation import Allocation
from cgt.core.display import printable
from cgt.core.extras import optional

MOST_NAMED_BARS = 200


def plot_allocation(allocation: Allocation, ax: Any = None) -> Any:
    """Draw one horizontal bar for each player.

    Parameters
    ----------
    allocation : Allocation
        The result to draw. Past 200 players, bars are numbered and not named.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure, tall enough for the names.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import cgt
    >>> from matplotlib.figure import Figure
    >>> power = cgt.shapley_shubik(cgt.WeightedVotingGame([3, 2, 1], 4))
    >>> len(power.plot(Figure().subplots()).patches)
    3
    """
    try:
        values = allocation.values.astype(float)
    except TypeError:
        raise TypeError("symbolic values cannot be plotted: substitute numbers first") from None
    n = len(values)
    if ax is None:
        height = 1.2 + 0.22 * n if n <= MOST_NAMED_BARS else 6
        pyplot = optional("matplotlib.pyplot", "plot")
        _, ax = pyplot.subplots(figsize=(7, height), layout="constrained")
    if n <= MOST_NAMED_BARS:
        ax.barh(np.arange(n), values)
        ax.set_yticks(np.arange(n), map(printable, allocation.players), parse_math=False)
    else:
        ax.stairs(values, np.arange(n + 1) - 0.5, orientation="horizontal", fill=True)
        ax.set_ylabel("player, by position")
    ax.set_ylim(n - 0.4, -0.6)
    ax.axvline(0, color="black", linewidth=0.8)
    ax.set_xlabel(allocation.name)
    return ax
