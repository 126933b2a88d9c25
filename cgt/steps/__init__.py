"""Small games worked out step by step, as text, notebook HTML and LaTeX."""

from cgt.steps.rounds import nucleolus
from cgt.steps.table import Steps
from cgt.steps.values import orderings, pivots, swings

__all__ = ["Steps", "nucleolus", "orderings", "pivots", "swings"]
