"""Count, for each voter, the winning coalitions in which it is critical.

Both ways of counting give each voter the sum of ``rewards[c]`` over those coalitions, where c is
the number of critical members. With `minimal`, only coalitions of critical members count.
"""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from cgt._util.progress import Progress
from cgt.base.enumeration import worth_blocks
from cgt.base.game import Game
from cgt.base.lattice import subset_sums, without_and_with
from cgt.base.limits import MAX_TABULATED, require_at_most
from cgt.base.numbers import Array, Masks, objects
from cgt.solutions.power.simple import require_simple_ends, simple_blocks
from cgt.solutions.tallies import Tally, steps_for
from cgt.structure.rules import is_simple, single_vote

# A step on a table of flags takes about this share of one on Python integers.
_TABLE_STEP = 0.05


def winning_table(game: Game, job: str) -> Masks:
    """Whether each coalition wins, for a game that must be simple."""
    hint = "a single weighted vote goes further, if its quota in whole units is small enough"
    require_at_most(game.n, MAX_TABULATED, job, hint)
    blocks = worth_blocks(game)
    if not is_simple(game):
        require_simple_ends(game)
        blocks = simple_blocks(game, blocks)  # type: ignore[assignment]
    return np.concatenate([block == 1 for block in blocks])


def critical_counts(wins: Masks, minimal: bool) -> Array:
    """How many members of each coalition are critical; if `minimal`, 0 unless all are."""
    n, counts = len(wins).bit_length() - 1, np.zeros(len(wins), dtype=np.uint8)
    for player in range(n):
        without, joined = without_and_with(wins, player)
        without_and_with(counts, player)[1][...] += joined > without
    return counts * (counts == subset_sums(np.ones(n, dtype=np.uint8))) if minimal else counts


def _from_table(wins: Masks, rewards: Array, minimal: bool) -> Array:
    counts, scores = critical_counts(wins, minimal), []
    for player in range(len(rewards) - 1):
        critical = without_and_with(counts, player)[1][~without_and_with(wins, player)[0]]
        scores.append(np.bincount(critical[critical > 0], minlength=len(rewards)) @ rewards)
    return np.array(scores, dtype=object)


def _from_weights(weights: Sequence[int], quota: int, rewards: Array, minimal: bool) -> Array:
    """The critical members are the heaviest ones, so they are a subset of the first k voters.

    Going from light to heavy, ``ahead[s, w]`` is the reward that the voters passed so far can
    bring to a subset of the heavier ones with size s and weight w.
    """
    order, width = np.argsort(weights, kind="stable").tolist(), quota + max(weights)
    heavier, ahead = Tally(weights, width), np.zeros((len(rewards), width), dtype=object)
    lighter, scores, last = np.zeros(width, dtype=object), np.zeros(len(order), dtype=object), 0
    lighter[0] = 1
    with Progress(len(order), "voters") as progress:
        for passed, voter in enumerate(order):
            weight, ahead = weights[voter], ahead[: len(rewards) - passed]
            prizes = rewards[: len(ahead), None]
            if not minimal and weight > last:
                # With a surplus from `last` up to `weight`, the lighter voters are not critical.
                below, missing = np.r_[0, np.cumsum(lighter)], quota - np.arange(width)
                ahead += prizes * (
                    below[np.maximum(missing + weight, 0).clip(max=width)]
                    - below[np.maximum(missing + last, 0).clip(max=width)]
                )
            joined = ahead[1:, weight:].copy()
            if minimal:  # As the lightest member, it must be needed to reach the quota.
                joined[:, quota - weight : quota] += prizes[1:]
            heavier.remove(weight)
            scores[voter] = (heavier.counts[: len(joined), : width - weight] * joined).sum()
            ahead[:-1, : width - weight] += joined
            lighter[weight:] += lighter[: width - weight]
            last = weight
            progress.advance()
    return scores


def _rewards(n: int, most_critical: int, split: bool) -> Array:
    """A critical member's reward for each number of them, in units that keep it whole."""
    if not split:
        return objects([0] + [1] * n)
    prize = math.lcm(*range(1, most_critical + 1))
    return objects(prize // c if 0 < c <= most_critical else 0 for c in range(n + 1))


def critical_scores(game: Game, split: bool, minimal: bool, job: str) -> Array:
    """Each voter's total reward as a Fraction, by whichever way of counting is quicker.

    A coalition gives 1 to each critical member or, if `split`, to all of them together.
    """
    if (rule := single_vote(game)) is not None:
        steps = steps_for(game.n, rule[1] + max(rule[0]))
        if steps < _TABLE_STEP * game.n * 2.0 ** min(game.n, 99) or (
            steps < np.inf and game.n > MAX_TABULATED
        ):
            # Each weighs at least 1, and all but one of them together miss the quota.
            rewards = _rewards(game.n, min(game.n, rule[1]), split)
            return _from_weights(*rule, rewards, minimal) * Fraction(1, rewards[1])
    wins, rewards = winning_table(game, job), _rewards(game.n, game.n, split)
    return _from_table(wins, rewards, minimal) * Fraction(1, rewards[1])
