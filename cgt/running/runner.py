"""Answer requests for worths from the checkpoint where possible, and otherwise from workers."""

from collections.abc import Callable
from contextlib import closing

from cgt._util.progress import advance_within_batch
from cgt.base.numbers import Masks
from cgt.base.rounding import Worths, join_worths
from cgt.running.claim import Claim
from cgt.running.pieces import Pacer, Source
from cgt.running.store import Draw, Entry, entries_of, keys_of, worths_of
from cgt.running.verification import Verification

# Finished worths wait to be stored for this share of the seconds that a crash may lose.
_UNSAVED_SHARE = 0.1


class Runner:
    """A source's worths, kept under a claim on a checkpoint if there is one.

    `once` and `steady` are as for `Workers`.
    """

    def __init__(
        self,
        source: Source,
        n_jobs: int | None,
        claim: Claim | None,
        exact: bool = False,
        *,
        once: bool = False,
        steady: bool = False,
    ) -> None:
        self._claim, self._exact = claim, exact
        seconds = None if claim is None else claim.settings.seconds
        self._pacer = Pacer(source, n_jobs, seconds, once, steady)

    def verify(self, ends: Masks, name: Callable[[Masks], str], steady: bool = False) -> int:
        """Run a `Verification` of what is stored."""
        assert self._claim is not None
        shelf, pacer = self._claim.shelf(self._exact), self._pacer
        return Verification(
            self._claim, shelf, self._computed, lambda: pacer.rate, ends, name, steady
        ).run()

    def _computed(self, masks: Masks) -> Worths:
        with closing(self._pacer.worths(masks)) as runs:
            parts = {}
            for start, worths in runs:
                parts[start] = worths
                advance_within_batch(len(worths))
        return join_worths([parts[start] for start in sorted(parts)])

    def _through_checkpoint(self, claim: Claim, masks: Masks) -> Worths:
        shelf = claim.shelf(self._exact)
        draws = shelf.draws(keys_of(masks))
        known = shelf.find(draws)
        missing = [row for row, draw in enumerate(draws) if draw not in known]
        advance_within_batch(len(known))
        fresh: dict[Draw, Entry] = {}
        stored_at = self._pacer.worked
        try:
            with closing(self._pacer.worths(masks[missing])) as runs:
                for start, worths in runs:
                    rows = missing[start : start + len(worths)]
                    fresh.update(zip((draws[row] for row in rows), entries_of(worths), strict=True))
                    advance_within_batch(len(worths))
                    if self._pacer.worked - stored_at > _UNSAVED_SHARE * claim.settings.seconds:
                        shelf.add(fresh)
                        known.update(fresh)
                        fresh, stored_at = {}, self._pacer.worked
        finally:
            shelf.add(fresh)
        known.update(fresh)
        return worths_of([known[draw] for draw in draws])

    def __call__(self, masks: Masks) -> Worths:
        """The worths of some rows."""
        if self._claim is None:
            return self._computed(masks)
        return self._through_checkpoint(self._claim, masks)
