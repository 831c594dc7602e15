import shutil
from pathlib import Path

import pytest

from aiesim.frontends.adf.capture import recorder


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    return tmp_path_factory.mktemp("programs"), {}


@pytest.fixture
def compiled_once(programs, monkeypatch):
    """Tests that import the same text share one compilation. Each still runs the program."""
    folder, known = programs
    compile_ = recorder._compile

    def remembered(build, survey, trimmer):
        if survey.unit.text not in known:
            program, linked = compile_(build, survey, trimmer)
            known[survey.unit.text] = Path(shutil.copy(program, folder / str(len(known)))), linked, trimmer.bodies
        program, linked, trimmer.bodies = known[survey.unit.text]
        return program, linked

    monkeypatch.setattr(recorder, "_compile", remembered)
