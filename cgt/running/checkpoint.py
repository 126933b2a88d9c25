"""The settings of a checkpoint."""

import os
from dataclasses import dataclass, field
from numbers import Real

# The most work that a crash may lose, which also bounds the pieces that workers take.
DEFAULT_SECONDS = 2.0


@dataclass(frozen=True)
class Checkpoint:
    """A checkpoint with settings. Wherever one is taken, a plain path will do for the defaults.

    A checkpoint belongs to one game, which it knows by its parameters, or by a function's code and
    the data that it names. It refuses any other.

    Parameters
    ----------
    path : path-like
    tolerance : float, optional
        A few stored coalitions are evaluated again, and this is how far their worths may move. The
        default allows for rounding, and for noise that shows in repeats. Giving one declares the
        game noisy, so that its random generators may have other seeds than before.
    seconds : float
        The most work that a crash may lose. Raise it if each call of a vectorised game takes a
        second or more whatever its size, so that batches can grow.
    same_game : bool
        True says that the stored worths are this game's, although its code or data have changed
        (after mending a crash, say) or cannot be read. The file then belongs to the game as it is
        now. A few coalitions are still evaluated again.

    Examples
    --------
    >>> import cgt, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     first = cgt.shapley(cgt.FunctionGame(len, 3), checkpoint=f"{folder}/worths.db")
    ...     rewritten = cgt.FunctionGame(lambda team: sum(1 for _ in team), 3)
    ...     checkpoint = cgt.Checkpoint(f"{folder}/worths.db", same_game=True)
    ...     cgt.shapley(rewritten, checkpoint=checkpoint).values
    array([1., 1., 1.])
    """

    path: str | os.PathLike[str]
    tolerance: float | None = None
    seconds: float = DEFAULT_SECONDS
    same_game: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        if not isinstance(self.path, str | os.PathLike) or not os.fspath(self.path):
            raise TypeError(f"checkpoint must be a path, not {self.path!r}")
        if not (
            self.tolerance is None or (isinstance(self.tolerance, Real) and self.tolerance >= 0)
        ):
            raise ValueError(f"tolerance must be a number of at least 0, not {self.tolerance!r}")
        if not (isinstance(self.seconds, Real) and self.seconds > 0):
            raise ValueError(f"seconds must be a number above 0, not {self.seconds!r}")
        if not isinstance(self.same_game, bool):
            raise TypeError(f"same_game must be True or False, not {self.same_game!r}")
