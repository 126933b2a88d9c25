"""Keep what transforms evaluate on their own within a budget, and away from noise."""

from cgt.base.derived import for_sampling, hidden_evaluations
from cgt.base.game import Game, inner_games, is_steady
from cgt.estimators.noise import has_unsteady_cover
from cgt.games.derived.dual import DualGame


def setup_evaluations(game: Game) -> int:
    """The two ends that each dual asks of a user's function before its first worth."""
    asks = isinstance(game, DualGame) and not is_steady(game) and not hidden_evaluations(game)
    return (2 if asks else 0) + sum(map(setup_evaluations, inner_games(game)))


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
