"""The names of the solutions in commands' output, and the power indices beyond the usual two."""

from collections.abc import Iterable
from typing import Any

import cgt

MORE_INDICES = ("deegan-packel", "holler", "johnston", "coleman")
TITLES = {
    "shapley": "Shapley",
    "shapley_shubik": "Shapley-Shubik",
    "banzhaf": "Banzhaf",
    "deegan_packel": "Deegan-Packel",
    "holler": "Holler",
    "johnston": "Johnston",
    "coleman_prevent": "to prevent",
    "coleman_initiate": "to initiate",
    "weighted_shapley": "weighted Shapley",
    "owen": "Owen",
    "myerson": "Myerson",
    "nucleolus": "nucleolus",
    "prenucleolus": "prenucleolus",
    "tau": "tau",
}


def more_indices(game: cgt.Game, names: Iterable[str], exact: bool) -> tuple[dict[str, Any], Any]:
    """A list of values for each of these indices, and two for Coleman's; and his power to act."""
    found: dict[str, Any] = {}
    act = None
    for key in (name.replace("-", "_") for name in names):
        result = getattr(cgt, key)(game, exact)
        if key == "coleman":
            act = result.act
            found |= {
                "coleman_prevent": list(result.prevent),
                "coleman_initiate": list(result.initiate),
            }
        else:
            found[key] = list(result)
    return found, act
