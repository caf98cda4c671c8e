"""Markov logic: syntax, grounding, inference and learning.

Text becomes a `Program` and a `Database`; `ground` joins them into a `Network`; `infer` and `fit` work on that.
Names load on first use, so that importing `relmark.engine.errors` stays instant.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
