"""Estimation as what, how and where.

`estimate_quantity` takes the quantity, a `Method` that holds its own options, and the `Resources`.
`cgt.estimate_shapley` and `cgt.estimate_banzhaf` are the short way to call it.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
