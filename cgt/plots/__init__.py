"""Pictures of games and results. Each takes matplotlib axes as `ax`, or makes a figure."""

from cgt.plots.bars import plot_allocation, plot_waterfall
from cgt.plots.errors import plot_errors
from cgt.plots.ranks import plot_covariance, plot_rank_moments
from cgt.plots.simplex import plot_core
from cgt.plots.voting import plot_power_curve, plot_weights

__all__ = [
    "plot_allocation",
    "plot_core",
    "plot_covariance",
    "plot_errors",
    "plot_power_curve",
    "plot_rank_moments",
    "plot_waterfall",
    "plot_weights",
]
