"""Error at equal evaluations, beside the published estimators: python -m benchmarks.accuracy.

It needs Python 3.12 or later, for shapiq. Set OMP_NUM_THREADS=1 and OPENBLAS_NUM_THREADS=1 for
the CPU times. Runs are kept in a folder, so an interrupted benchmark resumes.
"""

import argparse
import time
from functools import cache
from pathlib import Path

import numpy as np

import cgt
from benchmarks import suite
from benchmarks.harness import duration, heading, row
from benchmarks.peers import PEERS, SHAPLEIG

METHODS = ("learned", "linear", "kernel")
_OMITTED = {
    "no conjunctions": ["conjunctions"],
    "no gaussian_process": ["gaussian_process"],
    "no single_index": ["single_index"],
    "no network": ["network"],
    "no ridges": ["single_index", "network"],
}
_SURROGATES = ("conjunctions", "gaussian_process", "single_index", "network")
OURS = {method: {"method": method} for method in METHODS} | {
    title: {
        "method": "learned",
        "surrogates": [getattr(cgt.surrogates, s) for s in _SURROGATES if s not in omitted],
    }
    for title, omitted in _OMITTED.items()
}
load = cache(suite.load)


def runs(options, name, multiple, method, seeds):
    """For each seed: the relative squared error, the coverage, and the estimator's own CPU time."""
    path = options.folder / f"{method}-{name}-{options.instance}-{multiple}.npy"
    done = np.load(path).tolist() if path.exists() else []
    for seed in range(len(done), seeds):
        n, value, truth = load(name, options.instance)
        in_game = 0.0

        def timed(masks, value=value):
            nonlocal in_game
            start = time.process_time()
            worths = value(masks)
            in_game += time.process_time() - start
            return worths

        start, coverage = time.process_time(), np.nan
        if method in OURS:
            found = cgt.estimate_shapley(
                cgt.FunctionGame(timed, n, True, steady=True),
                multiple * n,
                rng=seed,
                **OURS[method],
            )
        else:
            found = PEERS.get(method, SHAPLEIG)(n, timed, multiple * n, seed)
        seconds = time.process_time() - start - in_game
        if method in OURS:
            low, high = found.interval()
            coverage = np.mean((low <= truth) & (truth <= high))
        done.append([np.sum((np.array(found) - truth) ** 2) / np.sum(truth**2), coverage, seconds])
        np.save(path, done)
    return np.array(done[:seeds])


def measure(options, name, multiple):
    """Every method's runs. Only peers within 4x of the best after two seeds get all seeds."""
    peers = [peer for peer in PEERS if peer != "SVARM" or name.startswith("airport")]
    first = {peer: runs(options, name, multiple, peer, 2) for peer in peers}
    best = min(found[:, 0].mean() for found in first.values())
    seeds = options.seeds if multiple < 100 else max(options.seeds // 4, 2)
    close = [peer for peer in peers if first[peer][:, 0].mean() <= 4 * best]
    return first | {m: runs(options, name, multiple, m, seeds) for m in (*close, *options.methods)}


def draw(errors, names, multiples, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(13, 2.3 * -(-len(names) // 6) + 0.6), layout="constrained")
    grid = figure.subplots(-(-len(names) // 6), 6, squeeze=False).ravel()
    styles = {"learned": "k-o", "linear": "k--"} | {p: f"C{k}-" for k, p in enumerate(PEERS)}
    lines = {}
    for axes, name in zip(grid, names, strict=False):
        for method in (m for m in styles if m in errors[name, multiples[0]]):
            curve = [max(errors[name, multiple][method], 1e-8) for multiple in multiples]
            (lines[method],) = axes.loglog(multiples, curve, styles[method], lw=1.2, ms=3)
        axes.set_xticks(multiples, [f"{multiple}n" for multiple in multiples])
        axes.minorticks_off()
        axes.set_title(name, fontsize=10)
    figure.supylabel("relative squared error (cut off at 1e-8)")
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=6, frameon=False)
    figure.savefig(path, dpi=90)


def shown(gain):
    return "over 1000x" if gain > 999 else f"{gain:.2g}x" if gain < 10 else f"{gain:.0f}x"


def report(options, results):
    names, multiples = options.games, options.budgets
    errors = {
        cell: {m: max(r[:, 0].mean(), 1e-12) for m, r in found.items()}
        for cell, found in results.items()
    }
    best = {cell: min(PEERS.keys() & found.keys(), key=found.get) for cell, found in errors.items()}
    gains = {
        m: {cell: errors[cell][best[cell]] / errors[cell][m] for cell in errors}
        for m in options.methods
    }

    heading("Game", *(f"{multiple}n: gain, best peer" for multiple in multiples))
    for name in names:
        cells = [(name, multiple) for multiple in multiples]
        row(name, *(f"{shown(gains[options.methods[0]][cell])}, {best[cell]}" for cell in cells))

    heading(
        "Method",
        "Budget",
        "Median gain",
        "Mean gain",
        "Worst cell",
        "Cells won",
        "Coverage",
        "Worst coverage",
    )
    groups = {f"{m}n": [m] for m in multiples} | {"10n and 40n": [10, 40]}
    for method in options.methods:
        for title, group in groups.items():
            cells = [cell for cell in results if cell[1] in group]
            ratios = np.array([gains[method][cell] for cell in cells])
            covered = [results[cell][method][:, 1].mean() for cell in cells]
            figures = (
                f"{np.median(ratios):.2g}x",
                f"{np.exp(np.log(np.minimum(ratios, 30)).mean()):.3g}x",
                f"{ratios.min():.2g}x",
                f"{sum(ratios > 1)} of {len(cells)}",
            )
            row(method, title, *figures, f"{np.mean(covered):.1%}", f"{min(covered):.1%}")

    heading("Own CPU time at 40n", *options.methods, "OddSHAP", "KernelSHAP")
    for name in (name for name in names if name.endswith(("_14", "_100")) and 40 in multiples):
        found = results[name, 40]
        row(
            name,
            *(duration(found[m][:, 2].min()) for m in (*options.methods, "OddSHAP", "KernelSHAP")),
        )
    if options.figure:
        draw(errors, names, multiples, options.figure)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where runs are kept")
    parser.add_argument("--instance", type=int, default=1)
    parser.add_argument("--seeds", type=int, default=12)
    parser.add_argument("--games", nargs="+", default=suite.NAMES)
    parser.add_argument("--budgets", nargs="+", type=int, default=[10, 40, 160], help="per player")
    parser.add_argument("--methods", nargs="*", default=METHODS, help=", ".join(OURS))
    parser.add_argument("--shapleig", action="store_true", help="also run ShaplEIG on small games")
    parser.add_argument("--figure", type=Path)
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    cells = [(name, multiple) for multiple in options.budgets for name in options.games]
    results = {cell: measure(options, *cell) for cell in cells}
    if options.methods:
        report(options, results)
    if options.shapleig:
        heading("Game, at 10n", "ShaplEIG's MSE over ours", "Its CPU time")
        for name in (name for name in options.games if int(name.rpartition("_")[2]) <= 14):
            theirs, ours = runs(options, name, 10, "ShaplEIG", 2), results[name, 10]["learned"]
            row(
                name,
                f"{theirs[:, 0].mean() / ours[:, 0].mean():.2g}x",
                duration(theirs[:, 2].min()),
            )


if __name__ == "__main__":
    main()
