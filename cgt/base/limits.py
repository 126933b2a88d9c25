"""Size limits that are checked before any work starts."""

MAX_ENUMERATED = 30
MAX_TABULATED = 28

ESTIMATOR_HINT = "cgt.estimate_shapley(game, budget) estimates Shapley values at any size"


class TooLargeError(ValueError):
    """The exact answer would take more time or memory than the stated limits allow.

    Examples
    --------
    >>> import cgt
    >>> try:
    ...     cgt.shapley(cgt.FunctionGame(len, 40))
    ... except cgt.TooLargeError:
    ...     print("refused")
    refused
    """


def require_at_most(n: int, most: int, job: str, hint: str = ESTIMATOR_HINT) -> None:
    """Refuse a job that visits all coalitions of more than `most` players."""
    if n > most:
        raise TooLargeError(
            f"{job} needs all 2^{n} coalitions of {n} players, and the limit is {most} players"
            + (f"; {hint}" if hint else "")
        )
