"""Explain a model from its structure where that can be trusted, and otherwise by calling it."""

import copy
import pickle
from typing import Any, Literal

import numpy as np

from cgt.base.limits import TooLargeError
from cgt.base.players import Roster
from cgt.base.weighting import INDICES
from cgt.models.explanation import Explanation
from cgt.models.kinds import is_tensor
from cgt.models.layouts import Layout, as_shown, background_of, features_of, layout_of, rows_of
from cgt.models.maskers.groups import FeatureGroups, partition
from cgt.models.maskers.masker import mixer_for
from cgt.models.maskers.weights import split_weights
from cgt.models.parts import UnreadableError
from cgt.models.question import Question, Subject
from cgt.models.readers.reader import Reader
from cgt.models.structured import Structured
from cgt.running.resources import CheckpointLike

# The most layouts that one explainer stays prepared for.
_MOST_LAYOUTS = 4
# Exact values all share this one number for their degrees of freedom.
_INFINITY = np.float64(np.inf).tobytes()


class _Prepared:
    """A reading and its solvers for one layout: for one job of `rows`, or else for many."""

    def __init__(
        self,
        subject: Subject,
        reader: Reader,
        question: Question,
        sample: Any,
        background: Any,
        rows: int | None,
    ) -> None:
        self._subject, self._question, features = subject, question, features_of(sample)
        players, self._blocks = partition(features, question.groups)
        self._players = Roster(players)
        asked = subject.predict, subject.classes, subject.output
        self._model = Structured(
            reader,
            *asked,
            sample,
            background,
            features,
            self._blocks,
            question.n_jobs,
            question.shares,
        )
        question.require_room(rows or 1, len(players), len(self._model.baseline))
        self._solvers = {
            order: self._model.solver(
                INDICES[question.index](len(players) - order + 1, False), order, rows
            )
            for order in range(1, question.order + 1)
        }

    def __call__(self, X: Any, table: Any) -> Explanation:
        """The explanation of X, which in this layout is the `table`."""
        model = self._model
        self._question.require_room(table.shape[0], len(self._players), len(model.baseline))
        found = model.solve(table, self._solvers)
        return self._subject.explanation(
            self._question,
            X,
            as_shown(table),
            self._players,
            self._blocks,
            model.outputs.names,
            values=found[1],
            stderr=np.zeros(found[1].shape),
            dof=np.ndarray(found[1].shape, float, _INFINITY, strides=(0, 0, 0)),
            baseline=model.baseline.copy(),
            pairs=found.get(2),
            method="exact",
            evaluations=0,
            structure=model.name,
        )


class Routes:
    """The choice between reading and calling. With `serving`, it prepares for many calls."""

    def __init__(
        self, subject: Subject, background: Any, question: Question, serving: bool
    ) -> None:
        self._subject, self._question, self._serving = subject, question, serving
        self._paths = isinstance(background, str)
        if self._paths and background != "paths":
            raise ValueError(f"background must be some rows, or 'paths', not {background!r}")
        sampling = question.method not in ("auto", "exact")
        if self._paths and sampling:
            raise ValueError(
                f"'paths' is solved exactly, so it takes no method={question.method!r}"
            )
        if self._paths and question.masker is not None:
            raise ValueError("'paths' is a game of its own, so it takes no masker")
        calls = sampling or question.masker is not None
        self._reader, self._obstacle = (None, None) if calls else (subject.reader, subject.obstacle)
        self._background = None if self._paths else background
        self._layout = layout_of(self._background)
        self._prepared: dict[Layout, _Prepared] = {}

    def __call__(self, X: Any, checkpoint: CheckpointLike = None) -> Explanation:
        """The explanation of some rows."""
        obstacle, cause = self._obstacle, None
        if self._reader is not None:
            try:
                return self._by_structure(self._reader, X)
            except (TooLargeError, MemoryError):
                raise
            except UnreadableError as error:
                obstacle = str(error)
            except Exception as error:  # If the input is at fault, calling the model says so.
                obstacle, cause = f"reading it raised {error!r}", error
        if self._paths:
            advice = "" if cause else "; pass some rows as the background instead"
            raise ValueError(
                "'paths' needs a model whose trees can be read, but "
                f"{obstacle or 'this is a function'}{advice}"
            ) from cause
        from cgt.models.black_box import explain_by_calls

        note = obstacle and f"a black box, since {obstacle}"
        return explain_by_calls(
            self._subject, X, self._background, self._question, checkpoint, note
        )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_prepared": {}}  # A copy prepares again.

    def _by_structure(self, reader: Reader, X: Any) -> Explanation:
        table, layout, mixer = X, layout_of(X), None
        if layout is None or not (self._paths or layout == self._layout):
            mixer = mixer_for(X, X if self._paths else self._background)
            table = rows_of(mixer)
            layout = layout_of(table) or (type(table), table.shape[1])
        if layout not in self._prepared:
            background = self._background if mixer is None or self._paths else background_of(mixer)
            rows = None if self._serving else table.shape[0]
            prepared = _Prepared(self._subject, reader, self._question, table, background, rows)
            self._prepared = dict([*self._prepared.items(), (layout, prepared)][-_MOST_LAYOUTS:])
        return self._prepared[layout](X, table)


class Explainer:
    """`explain` with the model read and its tables filled once, for serving a few rows at a time.

    Call it with the rows. The first call prepares for rows of their kind, columns and dtypes, and
    later ones are quickest if the background has the same. It keeps its own copy of the background
    and of a model that it can read, so fitting that again changes nothing here.

    Parameters
    ----------
    model : fitted model or callable
    background : rows, or "paths"
    groups, output, index, order, budget, method, rng, n_jobs, masker, batch_size, precision
        As for `explain`.
    background_weights : array_like, optional
        How much each background row counts.

    Examples
    --------
    >>> import cgt
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> rows = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> explainer = cgt.Explainer(DecisionTreeRegressor().fit(rows, [0, 1, 2, 7]), rows)
    >>> explainer([1, 1]).values
    array([[2.5, 2. ]])
    """

    def __init__(
        self,
        model: Any,
        background: Any = None,
        *,
        groups: FeatureGroups | None = None,
        output: Any = None,
        index: Literal["shapley", "banzhaf"] = "shapley",
        order: int = 1,
        budget: int | None = None,
        method: str = "auto",
        rng: Any = None,
        n_jobs: int | None = None,
        masker: Any = None,
        batch_size: int | None = None,
        precision: float | None = None,
        background_weights: Any = None,
    ) -> None:
        background = background.detach() if is_tensor(background) else background
        background, shares = split_weights(background, background_weights)
        calling = budget, method, rng, n_jobs, masker, batch_size, precision, shares
        question = Question(copy.deepcopy(groups), index, order, *calling)
        subject = Subject(model, output)
        if subject.reader is not None and subject.reader.knows_structure:
            import cloudpickle

            # Not deepcopy, in which LightGBM forgets its best round.
            subject = Subject(pickle.loads(cloudpickle.dumps(model)), output)
        self._routes = Routes(subject, copy.deepcopy(background), question, serving=True)

    def __call__(self, X: Any) -> Explanation:
        """The explanation of one row or of several."""
        return self._routes(X)
