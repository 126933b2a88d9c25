"""Keep the monotone cover of a `ThresholdGame` within a budget, and away from noise."""

from cgt.base.derived import for_sampling, hidden_evaluations
from cgt.base.game import Game
from cgt.estimators.noise import has_unsteady_cover


def require_affordable(game: Game, budget: int) -> None:
    """Refuse a game whose very first worth would take more than the budget."""
    if (hidden := hidden_evaluations(game)) > budget:
        raise ValueError(
            f"the monotone cover takes {hidden:,} evaluations, and the budget is {budget:,}: "
            "raise the budget, or give ThresholdGame cover=False"
        )


def without_frozen_noise(game: Game) -> Game:
    """A noisy game under the raw rule, since a cover would keep one draw of each worth."""
    game = for_sampling(game)
    if has_unsteady_cover(game):
        raise ValueError(
            "the game has noise, and its monotone cover would keep one draw of each worth: give "
            "ThresholdGame cover=False, and a threshold that all players together reach"
        )
    return game
