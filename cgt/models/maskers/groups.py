"""Groups of features, given by their members or as an id for each feature."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from cgt.base.numbers import Array
from cgt.base.players import Blocks, Groups, Roster, is_missing
from cgt.models.kinds import from_tensor, is_series

FeatureGroups: TypeAlias = Groups | Sequence[Hashable] | Array


def _is_laid_out_like(groups: Any, features: Roster) -> bool:
    """Whether it is an array with a number at each place in a row of several axes."""
    if not isinstance(features[-1], tuple):
        return False
    try:
        ids = np.asarray(groups)
    except ValueError:  # Groups of different sizes.
        return False
    last = tuple(size - 1 for size in ids.shape)
    return ids.size == len(features) and last == features[-1]


def _in_order(ids: Any, features: Roster) -> Any:
    """A Series that is labelled by the features, in their order."""
    named = is_series(ids) and len(ids) == len(features) and set(ids.index) == set(features)
    if not named and any(isinstance(label, str) and label in features for label in ids.index):
        stray = next((label for label in features if label not in set(ids.index)), None)
        raise ValueError(f"groups is labelled by features, but not once by each, such as {stray!r}")
    return ids.iloc[Roster(ids.index).order_of(features)] if named else ids


def _by_ids(ids: list[Any], features: Roster) -> tuple[Roster, Blocks]:
    if len(ids) != len(features):
        raise ValueError(
            f"groups has {len(ids)} ids for {len(features)} features: give one id for each "
            "feature, or a list of members for each group"
        )
    members: dict[Hashable, list[int]] = {}
    for position, label in enumerate(ids):
        if is_missing(label):
            raise ValueError(f"groups has no id for feature {features[position]!r}")
        members.setdefault(label, []).append(position)
    labels: list[Any] = list(members)
    if all(isinstance(label, Real) for label in labels):
        labels.sort()
    return Roster(labels), [members[label] for label in labels]


def partition(features: Roster, groups: FeatureGroups | None) -> tuple[Roster, Blocks]:
    """The players, each with the positions of its features.

    Ids that are numbers come in rising order, and others in the order in which they first appear.
    """
    given: Any = () if groups is None else from_tensor(groups)
    if isinstance(given, Mapping | str) or not isinstance(given, Iterable):
        return features.partition(given)
    items = list(given)
    if items and _is_laid_out_like(items, features):
        return _by_ids(np.ravel(items).tolist(), features)
    if not items or any(isinstance(i, Iterable) and not isinstance(i, str) for i in items):
        return features.partition(items)
    if all(isinstance(item, str) for item in items) and not is_series(given):
        try:  # Text may also spell out members, as in ["AB", "C"], and that reading comes first.
            return features.partition(items)
        except ValueError:
            if len(items) != len(features) and len(set(items)) == len(items):
                raise
    return _by_ids(list(_in_order(given, features)) if is_series(given) else items, features)
