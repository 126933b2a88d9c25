"""Real data and published answers, which live beside the repository and not in it."""

import csv
import json
from pathlib import Path

import pytest

import cgt

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="../shared/data is absent")


def load_json(name, absent):
    return json.loads((DATA / name).read_text(encoding="utf-8")) if DATA.is_dir() else absent


def load_rows(name):
    with (DATA / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def game_of(case):
    if "values" in case:
        return cgt.TableGame(case["values"], kind=case["kind"])
    return cgt.WeightedVotingGame(case["weights"], case["quota"])


PUBLISHED = load_json("published.json", [])
BODIES = load_json("voting/bodies.json", {})


def body(name):
    rows = load_rows(f"voting/{BODIES[name]['file']}")

    def build(rule):
        if "all_of" in rule or "any_of" in rule:
            game, *rest = map(build, rule.get("all_of") or rule["any_of"])
            for part in rest:
                game = game & part if "all_of" in rule else game | part
            return game
        if "members" in rule:
            return cgt.WeightedVotingGame({row["player"]: 1 for row in rows}, rule["members"])
        weights = {row["player"]: int(row[rule.get("column", "weight")]) for row in rows}
        return cgt.WeightedVotingGame(weights, rule["quota"])

    return build(BODIES[name]["rule"])
