"""A damaged or unwritable cache of compiled code costs a compile, never the run."""

import gc
import importlib.util
import sys

import numba
import pytest
from numba.core import caching

from aiesim.engine.stepper import numba_cache


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Compiles or loads a small function as a new process would, and says whether the cache had it."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (source := tmp_path / "small.py").write_text("def triple(x):\n    return 3 * x\n")

    def load():
        gc.collect()  # or what an earlier load left would stand in for the module
        spec = importlib.util.spec_from_file_location("small", source)
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        monkeypatch.setitem(sys.modules, "small", module)  # Numba imports it by name
        triple = numba.njit(module.triple)
        numba_cache.enable_cache(triple)
        assert triple(14) == 42
        return bool(triple.stats.cache_hits)

    return load


def zeroed_code(data):
    start = data.index(b"\x7fELF") + 64 if b"\x7fELF" in data else len(data) // 2
    return data[:start] + bytes(16) + data[start + 16 :]


@pytest.mark.parametrize("suffix", ["nbc", "nbi"])
@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[: len(data) // 2], zeroed_code])
def test_a_damaged_cache_is_rebuilt(suffix, damage, load, tmp_path):
    assert [load(), load()] == [False, True]
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(damage(path.read_bytes()))
    assert [load(), load()] == [False, True]


def test_a_change_to_any_of_the_steppers_files_outdates_it(load, monkeypatch):
    load()
    monkeypatch.setattr(numba_cache, "SOURCES", numba_cache.SOURCES ^ 1)
    assert [load(), load()] == [False, True]


@pytest.mark.parametrize(
    ("owner", "method"),
    [(caching._CacheLocator, "ensure_cache_path"), (caching.IndexDataCacheFile, "_open_for_write")],
    ids=["no folder can be written", "the disk fills up"],
)
def test_a_cache_that_cannot_be_written(owner, method, load, monkeypatch):
    def fail(*_):
        raise OSError("no")

    monkeypatch.setattr(owner, method, fail)
    assert [load(), load()] == [False, False]
