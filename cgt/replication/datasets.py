"""The papers' data sets, from scikit-learn's fetchers or from a folder."""

from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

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


def _download(fetch: Callable[..., Any], *names: str, **options: Any) -> tuple[Any, Any]:
    try:
        return fetch(*names, return_X_y=True, **options)
    except (OSError, HTTPException, EOFError) as error:
        reason = str(getattr(error, "reason", error)) or type(error).__name__
        raise ValueError(f"the download failed ({reason}): name a folder with --data") from None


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
        return _download(datasets.fetch_california_housing)
    rows, prices = _split(folder, "california_housing", "MedHouseVal")
    return rows.to_numpy(float), prices.to_numpy(float)


def adult(folder: Path | None) -> tuple[Any, Array]:
    """Adult's 14 features, and whether income is over $50,000.

    Copies differ in the order of their rows and in how they write a gap. So the rows are sorted,
    and a gap is "?".
    """
    if folder is None:
        rows, income = _download(datasets.fetch_openml, "adult", version=2, as_frame=True)
    else:
        rows, income = _split(folder, "adult", "income")
    rows = rows.rename(columns=lambda name: name.replace("-", "_"))
    for name in set(_ADULT) - set(rows):
        raise ValueError(f"the Adult data has no column {name!r}")
    table = rows[_ADULT].assign(rich=_as_text(income).str.startswith(">"))
    for name in _ADULT:
        if table[name].dtype.kind not in "iuf":
            table[name] = _as_text(table[name])
    table = table.sort_values(list(table), ignore_index=True)
    return table[_ADULT], table["rich"].to_numpy(bool)


def _as_text(column: Any) -> Any:
    return column.astype(object).where(column.notna(), "?").astype(str).str.strip()


def mnist(folder: Path | None) -> tuple[Array, Array]:
    """Pixels from 0 to 1, and digits. The rows may be sorted by digit."""
    if folder is None:
        pixels, digits = _download(datasets.fetch_openml, "mnist_784", version=1, as_frame=False)
    else:
        pixels, digits = _read_images(_find(folder, "mnist.npz", "mnist_5k.npz"))
    return pixels.reshape(len(pixels), -1) / 255, digits.astype(int)


def _read_images(path: Path) -> tuple[Array, Array]:
    if not is_zipfile(path):
        raise ValueError(f"{path} is not an npz file")
    with np.load(path, allow_pickle=False) as file:
        if {"X", "y"} <= set(file):
            return file["X"], file["y"]
        if {"x_train", "y_train", "x_test", "y_test"} <= set(file):  # As Keras keeps them.
            return np.r_[file["x_train"], file["x_test"]], np.r_[file["y_train"], file["y_test"]]
        raise ValueError(
            f"{path} must hold X and y, or x_train, y_train, x_test and y_test, not {list(file)}"
        )
