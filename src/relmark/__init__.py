"""Label relations in text with readable rules, weighed by a Markov logic network."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
