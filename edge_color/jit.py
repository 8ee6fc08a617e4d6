"""How this package compiles with numba, and when cached code is out of date."""

import hashlib
import logging
import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

log = logging.getLogger(__name__)

_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(r"^from (edge_color[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def _imported_files(path: Path) -> list[Path]:
    """The files of this package that a source file imports at its top level."""
    modules = [
        module
        for package, names in _IMPORT.findall(path.read_text("utf-8"))
        for module in (package, *(f"{package}.{name}" for name in re.findall(r"\w+", names)))
    ]
    files = (_ROOT / f"{module.replace('.', '/')}.py" for module in dict.fromkeys(modules))
    return [file for file in files if file.exists()]


@cache
def source_digest(path: Path) -> bytes:
    """A hash of a source file and of all that it imports from this package, directly or not."""
    files = [path]
    for file in files:
        files += [each for each in _imported_files(file) if each not in files]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).digest()


def cached(jit: Callable[..., Any], function: Callable[..., Any], **options: Any) -> Any:
    """Compile on first use, and keep the code beside the source or in the user's cache."""
    try:
        dispatcher = jit(function, cache=True, **options)
    except RuntimeError:  # neither folder is writable, as in a read-only container
        return jit(function, **options)
    # numba's own stamp covers only the function's file, though the code also holds functions and
    # constants from other files. The CUDA simulator compiles nothing, and so has no cache.
    if hasattr(dispatcher, "_cache"):
        stamp = source_digest(Path(function.__code__.co_filename))
        dispatcher._cache._cache_file._source_stamp = stamp
    return dispatcher


def compiled(function: Callable[..., Any]) -> Any:
    """For the CPU, releasing the GIL."""
    dispatcher = cached(numba.njit, function, nogil=True, error_model="numpy")
    if isinstance(getattr(dispatcher, "_cache", None), FunctionCache):
        dispatcher._cache.load_overload = partial(_load, dispatcher._cache)
    return dispatcher


def _load(stored: FunctionCache, signature: Any, context: Any) -> Any:
    """numba's own method first imports its whole compiler, and SciPy, which is a third of start-up.

    Cached code needs only numba's memory runtime. On a miss, the compiler loads the rest itself.
    """
    rtsys.initialize(context)
    code = stored._load_overload(signature, context)
    if code is None:
        _announce_compiling()
    return code


@cache
def _announce_compiling() -> None:
    log.info("Compiling for this machine, which takes some seconds and happens only once.")
