"""Which columns can go, whether rebalancing helps, and whether the difference is real."""

import lazy_loader

# The public names are listed in __init__.pyi and load on first use, so that listing plugins
# imports no numpy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
