"""How motion's inner loops are compiled.

They allocate nothing, so reference counting is off. It would take much of their time, and of the compiler's.
"""

from typing import Any

from numba.extending import register_jitable

from lane_core.jit import cached_jit

# Fast maths, less the flags that assume no NaN: bounds checks must still hold for one.
_OPTIONS = {"fastmath": {"contract", "arcp", "reassoc", "nsz", "afn"}, "error_model": "numpy", "_nrt": False}

compiled = cached_jit(nogil=True, **_OPTIONS)
helper: Any = register_jitable(**_OPTIONS)
"""For functions that only compiled ones call."""
