"""The options of the Numba kernels, and a word to the user when they have to be compiled."""

import logging
from functools import cache

from numba import njit
from numba.core import event

log = logging.getLogger(__name__)

kernel = njit(nogil=True, fastmath=True, cache=True, error_model="numpy")
inlined = njit(forceinline=True, fastmath=True, error_model="numpy")


@cache
def _announce() -> None:
    log.info("compiling for this processor, which takes some seconds; later runs reuse the result")


class _Announcer(event.Listener):
    """Numba raises its event only for a function that it does not find in its cache."""

    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("frequencyct."):
            _announce()

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
