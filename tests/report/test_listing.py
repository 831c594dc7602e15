"""The listing of `aiesim machine`."""

import aiesim
from tests.report.designs import mlir_program


def test_it_says_which_of_several_runtime_sequences_it_shows(tmp_path):
    head, sequence = mlir_program().removesuffix("}").split("aiex.runtime_sequence")
    path = tmp_path / "two.mlir"
    path.write_text(f"{head} aiex.runtime_sequence @first{sequence} aiex.runtime_sequence @second{sequence} }}")
    assert str(aiesim.machine_program(path)).startswith("This is first. The file also has second: choose with --set")
    assert str(aiesim.machine_program(path, set="host.sequence=second")).startswith("npu1 at ")
