"""Settings that suit a process of our own, and that a library must not impose on its host."""

import gc
import os
import sys
from functools import partial
from importlib import import_module
from types import ModuleType


def prepare_process() -> None:
    # A run builds many long-lived objects and little garbage, so collecting often is waste.
    gc.set_threshold(200_000)
    # OpenBLAS's idle threads otherwise spin for a tenth of a second, on cores that we need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    # Whatever a user's model prints, from C or from a worker, must not land in the report.
    own = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.stdout = os.fdopen(own, "w", encoding=sys.stdout.encoding, errors=sys.stdout.errors)


def defer_unused_numpy_modules() -> None:
    """SciPy touches every name in NumPy, which loads these: a fifth of a small run."""
    import numpy

    for name in ("f2py", "ma", "polynomial", "random", "testing"):
        if name not in vars(numpy):
            stand_in = ModuleType(f"numpy.{name}")
            vars(stand_in)["__getattr__"] = partial(_from_real_module, stand_in.__name__)
            setattr(numpy, name, stand_in)


def _from_real_module(module: str, name: str) -> object:
    return getattr(import_module(module), name)
