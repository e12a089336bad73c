"""The options of the Numba kernels, and a word to the user when they have to be compiled."""

import atexit
import logging
import os
import shutil
import tempfile
from functools import cache

from numba import config, njit
from numba.core import event

log = logging.getLogger(__name__)


def _provide_cache() -> str:
    """Give Numba a temporary cache if it can write neither beside the package nor in the home.

    It would otherwise refuse to define our kernels, and algotom's too. Workers inherit the folder.
    Return what this means for later runs.
    """
    try:
        njit(cache=True)(_provide_cache)
    except RuntimeError:
        folder = tempfile.mkdtemp(prefix="frequencyct-numba-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        os.environ["NUMBA_CACHE_DIR"] = folder
        config.reload_config()
        return "set NUMBA_CACHE_DIR to a writable folder, so that later runs reuse the result"
    return "later runs reuse the result"


_OUTLOOK = _provide_cache()

exact_kernel = njit(nogil=True, cache=True)
kernel = njit(nogil=True, fastmath=True, cache=True, error_model="numpy")
inlined = njit(forceinline=True, fastmath=True, error_model="numpy")


@cache
def _announce() -> None:
    log.info("compiling for this processor, which takes some seconds; %s", _OUTLOOK)


class _Announcer(event.Listener):
    """Numba raises its event only for a function that it does not find in its cache."""

    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("frequencyct."):
            _announce()

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
