"""The papers' data sets, from scikit-learn's fetchers or from a folder."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets

from cgt.base.numbers import Array

_ADULT = [
    "age", "workclass", "fnlwgt", "education", "education_num", "marital_status", "occupation",
    "relationship", "race", "sex", "capital_gain", "capital_loss", "hours_per_week",
    "native_country",
]  # fmt: skip


def _find(folder: Path, *names: str) -> Path:
    for name in names:
        if (folder / name).is_file():
            return folder / name
    raise ValueError(f"{folder} has no {' or '.join(names)}")


def _split(folder: Path, stem: str, target: str) -> tuple[Any, Any]:
    path = _find(folder, f"{stem}.csv.gz", f"{stem}.csv")
    table = pd.read_csv(path)
    if target not in table:
        raise ValueError(f"{path} has no column {target!r}")
    return table.drop(columns=target), table[target]


def iris() -> tuple[Array, Array]:
    """Versicolor against the other species. scikit-learn ships the data."""
    rows, species = datasets.load_iris(return_X_y=True)
    return rows, species == 1


def california(folder: Path | None) -> tuple[Array, Array]:
    """California Housing."""
    if folder is None:
        return datasets.fetch_california_housing(return_X_y=True)
    rows, prices = _split(folder, "california_housing", "MedHouseVal")
    return rows.to_numpy(float), prices.to_numpy(float)


def adult(folder: Path | None) -> tuple[Any, Array]:
    """Adult's 14 features, with strings as they are, and whether income is over $50,000."""
    if folder is None:
        rows, income = datasets.fetch_openml("adult", version=2, return_X_y=True, as_frame=True)
    else:
        rows, income = _split(folder, "adult", "income")
    rows = rows.rename(columns=lambda name: name.replace("-", "_"))
    for name in set(_ADULT) - set(rows):
        raise ValueError(f"the Adult data has no column {name!r}")
    return rows[_ADULT], income.astype(str).str.strip().str.startswith(">").to_numpy()


def mnist(folder: Path | None) -> tuple[Array, Array]:
    """Pixels from 0 to 1, and digits. The rows may be sorted by digit."""
    if folder is None:
        pixels, digits = datasets.fetch_openml(
            "mnist_784", version=1, return_X_y=True, as_frame=False
        )
    else:
        with np.load(_find(folder, "mnist.npz", "mnist_5k.npz"), allow_pickle=False) as file:
            pixels, digits = file["X"], file["y"]
    return pixels / 255, digits.astype(int)
