"""Markov logic: syntax, grounding, inference and learning.

Text becomes a `Program` and a `Database`, which `ground` joins into a `Network` for `infer` and `fit`.
Names load on first use, so that importing `relmark.engine.errors` stays instant.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
