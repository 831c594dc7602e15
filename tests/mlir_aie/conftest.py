import pytest

import aiesim


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(text, name="design.mlir"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return name

    return save


@pytest.fixture
def run(saved):
    """Runs a program's text, with an overlay given as keywords."""
    return lambda text, **overlay: aiesim.run(saved(text), [overlay])


@pytest.fixture
def machine(run):
    return lambda text, **overlay: run(text, **overlay).machine
