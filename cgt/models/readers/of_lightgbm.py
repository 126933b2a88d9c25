"""Read LightGBM's boosters and their scikit-learn wrappers."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cgt.base.numbers import Array
from cgt.models.kinds import is_frame
from cgt.models.parts import UnreadableError
from cgt.models.readers.columns import categorical_columns, codes_among, numeric_columns
from cgt.models.readers.reader import Reader, Reading, is_instance
from cgt.models.trees.ensemble import Ensemble
from cgt.models.trees.grove import Tree

# The objectives whose prediction is the margin.
_PLAIN = ("regression", "regression_l1", "huber", "fair", "quantile", "mape")
_PLAIN_TOO = ("lambdarank", "rank_xendcg", "custom")
# The bits of a split's type, and the values of its top two.
_CATEGORICAL, _DEFAULT_LEFT = 1, 2
_NOTHING_MISSING, _ZERO_MISSING = 0, 1
# LightGBM reads a number of this size or less as 0.
_ZERO = float(np.float32(1e-35))


def reader_for(model: Any) -> Reader | None:
    """The reader of a booster or a wrapper."""
    known = is_instance(model, "lightgbm", ["Booster", "LGBMModel"])
    return LightGBMReader(model) if known else None


def _fields(text: str) -> dict[str, str]:
    return dict(line.partition("=")[::2] for line in text.split("\n"))


class LightGBMReader(Reader):
    """LightGBM goes left if a float64 is at most the threshold."""

    _caches = ("_header",)

    @property
    def _booster(self) -> Any:
        return self.model.booster_ if hasattr(self.model, "fit") else self.model

    @cached_property
    def _header(self) -> dict[str, str]:
        return _fields(self._booster.model_to_string(num_iteration=1).partition("\nTree=")[0])

    @property
    def _rounds_averaged(self) -> int:
        """A random forest's raw score is a sum, and its margin the mean."""
        if "average_output" not in self._header:
            return 1
        best = self._booster.best_iteration
        return best if best > 0 else self._booster.current_iteration()

    @property
    def scale(self) -> str:
        """The margin, which for most regressions is the prediction."""
        plain = self._header.get("objective", "custom") in _PLAIN + _PLAIN_TOO
        return "prediction" if plain and not hasattr(self.model, "predict_proba") else "margin"

    @property
    def classes(self) -> tuple[Hashable, ...] | None:
        """A classifier's classes."""
        binary = self._header.get("objective", "").startswith("binary")
        return super().classes or ((0, 1) if binary else None)

    @property
    def sums(self) -> Sequence[tuple[str, dict[str, Any]]]:  # type: ignore[override]
        """The methods that return the margin."""
        plain: list[tuple[str, dict[str, Any]]] = [("predict", {})]
        raw = [(name, {"raw_score": True}) for name in ("predict", "predict_proba")]
        raw += [("decision_function", {})]
        raw = raw if self._rounds_averaged == 1 else []
        return plain + raw if self.scale == "prediction" else raw

    def __call__(self, rows: Any) -> Any:
        """The model's own margins."""
        return self.model.predict(rows, raw_score=True) / self._rounds_averaged

    def read(self, sample: Any) -> Reading:
        """The trees up to the best round."""
        if getattr(self.model, "pred_early_stop", False):
            raise UnreadableError("pred_early_stop leaves out some trees for some rows")
        text = self._booster.model_to_string().partition("end of trees")[0]
        outputs, trees, kinds = int(self._header["num_tree_per_iteration"]), [], set()
        for k, fields in enumerate(map(_fields, text.split("\nTree=")[1:])):
            if fields.get("is_linear") == "1":
                raise UnreadableError("its leaves are linear models")
            trees.append(_tree(fields, k % outputs, 1 / self._rounds_averaged))
            splits = fields["split_feature"].split(), fields["decision_type"].split()
            kinds |= set(zip(*splits, strict=True))
        by_kind: dict[str, set[int]] = {"categories": set(), "zeros": set(), "numbers": set()}
        for column, kind in kinds:
            numeric = "zeros" if int(kind) >> 2 == _ZERO_MISSING else "numbers"
            by_kind["categories" if int(kind) & _CATEGORICAL else numeric].add(int(column))
        if sum(map(len, by_kind.values())) > len(set.union(*by_kind.values())):
            raise UnreadableError("its trees do not agree on what a feature's values mean")
        encode = _Encoder(
            self._booster.pandas_categorical,
            sorted(by_kind["categories"]),
            sorted(by_kind["zeros"]),
        )
        return Reading(Ensemble(trees, np.zeros(outputs)), encode)


def _tree(fields: dict[str, str], output: int, factor: float) -> Tree:
    leaves = np.fromstring(fields["leaf_value"], sep=" ")
    splits = len(leaves) - 1

    def by_node(name: str, dtype: type, first: int = 0) -> Array:
        """The splits come first, and then the leaves."""
        array, given = (
            np.zeros(splits + len(leaves), dtype),
            np.fromstring(fields[name], dtype, sep=" "),
        )
        array[first : first + len(given)] = given
        return array

    def children(name: str) -> Array:
        child = by_node(name, int)
        child = np.where(child < 0, splits + ~child, child)
        child[splits:] = -1
        return child

    kind, threshold = by_node("decision_type", int), by_node("threshold", float)
    # Where no value was missing in training, NaN is read as 0. As a category, it goes right.
    missing_left = np.where(kind >> 2 == _NOTHING_MISSING, threshold >= 0, kind & _DEFAULT_LEFT)
    sets = {}
    if fields["num_cat"] != "0":
        bounds = np.fromstring(fields["cat_boundaries"], int, sep=" ")
        words = np.fromstring(fields["cat_threshold"], np.int64, sep=" ").astype("<u4")
        for node in np.flatnonzero(kind & _CATEGORICAL).tolist():
            number, missing_left[node] = int(threshold[node]), False
            sets[node] = words[bounds[number] : bounds[number + 1]].tobytes()
    return Tree(
        children("left_child"),
        children("right_child"),
        by_node("split_feature", int),
        threshold,
        missing_left,
        by_node("leaf_count", float, splits),
        np.concatenate([np.zeros(splits), factor * leaves])[:, None],
        output,
        sets,
    )


@dataclass(frozen=True)
class _Encoder:
    """`known` has the training categories of a frame's categorical columns, in their order."""

    known: list[list[Hashable]] | None
    categories: list[int]
    zero_missing: list[int]

    def __call__(self, rows: Any, used: Array) -> Array:
        def recode(column: int, categories: Sequence[Hashable]) -> Array:
            if self.known is None:
                return np.arange(len(categories))
            return codes_among(self.known[coded.index(column)], categories, unseen=np.nan)

        coded = categorical_columns(rows)
        # A frame gets a dtype that holds all its columns, but an array of integers is rounded.
        dtype = np.float64 if is_frame(rows) or rows.dtype == np.float64 else np.float32
        columns = numeric_columns(rows, used, dtype, recode=recode if coded else None)
        columns[np.abs(columns) <= _ZERO] = 0
        for k in np.searchsorted(used, self.categories) if self.categories else ():
            columns[k] = np.trunc(columns[k])
        for k in np.searchsorted(used, self.zero_missing) if self.zero_missing else ():
            columns[k, columns[k] == 0] = np.nan
        return columns
