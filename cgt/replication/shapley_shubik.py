"""The experiment of Grigoryan, "Shapley-Shubik Explanations of Feature Importance"."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

import cgt
from cgt.replication import datasets
from cgt.replication.benchmarks import Setting
from cgt.replication.report import table

_SHARES = [0.1, 0.25, 0.5, 0.75, 0.9, 0.99]


def replicate(setting: Setting, figure_path: Path) -> Iterator[str]:
    """Compare the two importances on Adult, in a table and a figure."""
    game = cgt.to_table(cgt.RegressionGame(*datasets.adult(setting.folder)))
    full = game(game.players)
    shares = cgt.shapley(game).values / full
    order = np.argsort(-shares)
    steps = 50 if setting.quick else 500
    grid = (np.arange(steps) + 0.5) / steps
    curve, chosen = (cgt.power_curve(game, np.multiply(x, full)).values for x in (grid, _SHARES))

    figure = Figure(figsize=(11, 5), layout="constrained")
    bars, areas = figure.subplots(1, 2, width_ratios=[1, 1.2])
    places, names = np.arange(game.n), [str(game.players[i]) for i in order]
    series = {
        "Shapley value, as a share of R²": shares,
        **{f"Shapley-Shubik at {_SHARES[k]:.0%} of R²": chosen[k] for k in (2, 4)},
    }
    for k, (label, values) in enumerate(series.items()):
        bars.barh(places + 0.28 * (k - 1), values[order], 0.28, label=label)
    bars.set_yticks(places, names)
    bars.set(xlabel="importance", ylim=(game.n - 0.4, -0.6))
    bars.legend()
    areas.stackplot(grid * full, curve[:, order].T, labels=names, colors=colormaps["tab20"](places))
    areas.set(xlabel="threshold on R²", ylabel="Shapley-Shubik index", xlim=(0, full), ylim=(0, 1))
    areas.legend(loc="center left", bbox_to_anchor=(1, 0.5), reverse=True, frameon=False)
    figure.suptitle(f"Feature importance on Adult, by least squares (R² = {full:.3f})")
    figure.savefig(figure_path, dpi=110)

    rows = [[game.players[i], *(f"{x:.3f}" for x in (shares[i], *chosen[:, i]))] for i in order]
    header = ["Feature", "Shapley share", *(f"{share:.0%}" for share in _SHARES)]
    yield table(f"Shapley-Shubik index at shares of the full R² of {full:.4f}", header, rows)
    gap = np.abs(curve.mean(axis=0) - shares).max()
    yield f"Averaged over {steps} thresholds, the index is within {gap:.1g} of the Shapley share.\n"
