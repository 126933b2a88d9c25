"""What a game can offer so that solvers need not enumerate it.

Each kind of structure is a protocol with one method, and a `Shortcut` that asks for it. Its file
also says what scaling, adding, duals, subgames and groups keep of it.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
