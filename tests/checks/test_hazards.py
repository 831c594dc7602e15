"""Cells that two ports write, that nothing writes, or that nothing reads."""

import aiesim
from tests.designs.graphs import Saved, buffer, chain, changed, failure, graph, kernel, plio, tiles, wire


def test_two_writers_on_one_cell(tmp_path):
    def design(offset):
        wires = [
            wire("a", "mem.in[0]", write=tiles([4, 4])),
            wire("b", "mem.in[1]", write=tiles([4, 4], offset=offset)),
        ]
        nodes = {"a": plio(), "b": plio(), "mem": buffer(4, 8, initial_value=0), "dout": plio()}
        return Saved(graph(nodes, [*wires, "mem > dout"]), tmp_path)

    racing = design([0, 3])
    text = "mem.in[0] and mem.in[1] both write cell 12 of mem (at [0, 3], dimension 0 first), so they race."
    assert failure(racing.run(), "hazard").startswith(racing.at("connections[1]") + text)
    assert design([0, 4]).run().ok


def test_a_kernel_buffer_that_is_partly_written_is_unknown_until_the_user_says_more():
    scenario = changed(chain(k=kernel(9, 16)), to_k={"write": tiles([12])})
    result = aiesim.run(scenario)
    assert result.verdict == "unknown"
    assert failure(result, "hazard").startswith("nothing writes cell 12 of k.in[0], and the kernel may read it.")
    assert aiesim.run(scenario, set=["kernels.k.inputs[0].skips_unwritten=true"]).ok


def test_a_crop_passes_and_is_listed():
    result = aiesim.run(changed(chain(mem=buffer(8, 8)), to_dout={"read": tiles([4, 8])}), strict=True)
    assert result.ok
    assert "samples of mem.in[0] that nothing reads" in result.headline
