"""The games of `cgt.models`, which `cgt.games` offers too. Nothing imports this file."""

from cgt.models.importance.loss import LossGame as LossGame
from cgt.models.importance.neighbours import NearestNeighbourGame as NearestNeighbourGame
from cgt.models.importance.refit import DataGame as DataGame, RefitGame as RefitGame
from cgt.models.importance.regression import RegressionGame as RegressionGame
from cgt.models.masked import MaskedGame as MaskedGame
