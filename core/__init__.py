"""Paint a small disc on a photo so that a model's output stops revealing a sensitive attribute.

The names in `__init__.pyi` and in `briarpatch.ops` are the public interface. Every other module is
internal. Each name is imported on first use, so that `briarpatch --help` does not wait for them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
