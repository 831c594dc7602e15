"""Numba's cache of compiled code, made so that a damaged or unwritable one costs a compile and nothing more."""

# mypy: allow-untyped-calls

import pickle
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core import caching
from numba.core.serialize import dumps

# Numba watches only the file of the function itself, and not those of the functions that it calls.
SOURCES = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))


class _Checked(caching.CompileResultCacheImpl):
    """Machine code that is damaged or stale would load all the same, and then crash or give wrong times."""

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        data = dumps(super().reduce(compiled))
        return zlib.crc32(data, SOURCES), data

    def rebuild(self, context: Any, stored: tuple[int, bytes]) -> Any:
        checksum, data = stored
        return super().rebuild(context, pickle.loads(data)) if checksum == zlib.crc32(data, SOURCES) else None


class _Forgiving(caching.FunctionCache):
    _impl_class = _Checked

    def load_overload(self, signature: Any, context: Any) -> Any:
        # The base class first loads all that a compile would need, which takes a tenth of a short run.
        try:
            return self._load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


def enable_cache(dispatcher: Any) -> bool:
    """False if there is no folder that can be written."""
    try:
        dispatcher._cache = _Forgiving(dispatcher.py_func)
    except RuntimeError:
        return False
    return True
