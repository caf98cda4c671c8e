"""Neural evidence for the network: entailment, a span classifier, and KGRED's rule discovery."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
