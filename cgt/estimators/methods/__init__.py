"""One file for each method. A file's name, with "-" for "_", is the method's string."""

from cgt.estimators.methods.auto import choose

__all__ = ["choose"]
