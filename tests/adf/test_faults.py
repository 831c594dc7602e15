import pytest

from aiesim.errors import InputError
from aiesim.frontends.adf.capture import preprocess
from aiesim.frontends.adf.importing import import_graph
from aiesim.scenario.load import load
from tests.adf.sources import GRAPHS, line_of

GRAPH = """#include <adf.h>
{before}
struct Copy : adf::graph {{
    adf::input_port in;
    adf::output_port out;
    adf::shared_buffer<int32> mem;
    Copy() {{
        mem = adf::shared_buffer<int32>::create({{{size}}}, 1, 1);
        adf::connect(in, mem.in[0]);
        adf::connect(mem.out[0], out);
        {inside}
    }}
}};
"""


def failure(source, **options):
    with pytest.raises(InputError) as raised:
        import_graph(source, **options)
    return str(raised.value)


@pytest.fixture
def fault(monkeypatch, compiled_once):
    monkeypatch.chdir(GRAPHS)
    return lambda name: monkeypatch.setenv("FAULT", name) or "faults.h"


@pytest.fixture
def written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(before="", inside="", size="16", after=""):
        (tmp_path / "graph.h").write_text(GRAPH.format(before=before, inside=inside, size=size) + after)
        return "graph.h"

    return write


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("branches", "a pktsplit has from 1 to 32 branches."),
        ("open branch", "pktsplit.out[0] is not connected."),
        ("branch", "a tiling of mem.out[0] has a packet_port_id, but its connection has no packet_id."),
        ("two splits", "a pktsplit behind another is not modelled."),
        ("unequal", "pktmerge has 1 input, and feeds pktsplit with 2 outputs."),
        ("ordered twice", "a pktorderedmerge that feeds several ports or meets another merge is not modelled."),
        ("round", "packets that leave merge come back to it."),
        ("descriptor", "buffer_descriptor.length must be at least 1"),
        ("autostart", "disable_dma_autostart is not modelled."),
        ("bypass", "bypass is not modelled."),
        ("uncreated", "this uses a kernel, buffer or PLIO that was not created."),
        ("index", "k.in[1] does not exist: k has 1 such ports."),
        ("unregistered", "this kernel's class registers no function."),
        ("ports", "a buffer has from 0 to 256 writers"),
        ("backwards", "this connects k.in[0] to mem.out[0]."),
        ("twice", "mem.in[0] is connected a second time"),
        ("unsized", "nothing gives the size of other.in[0]."),
        ("nibbles", "other.in[0] holds int4, which is not modelled."),
        ("wide", "the elements of other.in[0] have 16 bytes"),
        ("feedback", "a synchronous run-time parameter that another node supplies is not modelled."),
        ("window", "the window of k.out[0] is not a whole number of int32 samples."),
        ("wrong side", "write_access() on mem.out[0] is not modelled."),
        ("no pattern", "an access pattern of mem.out[0] is empty."),
        ("wrap", "connections[1].read[0].tile_traversal[0].wrap must be at least 1, not 0."),
        ("two tiles", "k is located on two tiles."),
        ("far dma", "mem.in[0] uses a DMA of another tile than its buffer's"),
        ("binary", "a PLIO's binary data file is not modelled."),
    ],
)
def test_a_fault_is_named_at_its_line(fault, name, cause):
    where = line_of("faults.h", f'== "{name}"')
    assert failure(fault(name)).startswith(f"{where}: {cause}")


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [
        ("loose", "k = kernel::create(pass)", "k.out[0] is not connected."),
        ("two sizes", "k = kernel::create(pass)", "k.in[0] has 16 samples by its signature and 32 samples by dim"),
        ("apart", "col_offset = 99", "the array has no free place for second"),
        ("collide", "address(1, 0, 32)", "a copy of mem begins 32 bytes into one of second."),
        ("helper", "inline int lanes", "the graph does not compile: "),
        ("calls kernel", "void pass", "building the graph calls this function"),
    ],
)
def test_a_fault_is_named_at_its_cause(fault, name, line, cause):
    assert failure(fault(name)).startswith(f"{line_of('faults.h', line)}: {cause}")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("empty", ["the graph is empty."]),
        ("throws", ["the program crashed (Abort", "no weights  [2J file"]),
        ("exits", ["the program exited with status 0 while it constructed the graph."]),
        ("undefined", ["the program crashed", "Not defined here:", "elsewhere"]),
        ("endless", ["more than the limit of 500,000 ADF calls"]),
    ],
)
def test_a_program_that_fails(fault, name, words):
    message = failure(fault(name))
    assert all(word in message for word in words), message


def test_a_program_that_hangs(fault, monkeypatch):
    execute = preprocess.execute
    monkeypatch.setattr(preprocess, "execute", lambda command, _: execute(command, 60))
    assert "constructing the graph did not finish within 0.2 s" in failure(fault("hangs"), timeout=0.2)


def test_an_address_that_would_make_buffers_overlap_is_left_out(fault):
    imported = import_graph(fault("overlap"))
    assert [(b.tile, b.address) for b in imported.scenario.buffers.values()] == [((0, 0), None), ((0, 0), 256)]
    assert "aiesim puts the copies one after another" in imported.left_out[0]


def test_each_pattern_of_a_connection_keeps_its_own_line(fault):
    design = import_graph(fault("both")).scenario
    for key in ("read", "write"):
        assert design.where("connections", 1, key) == line_of("faults.h", f'"both") {key}_access')


def test_a_second_assignment_is_named_with_both_lines(fault, tmp_path, cli):
    outcome = cli("import", fault("pasted"), "-o", tmp_path / "graph.yaml")
    for port, call, first, second in (
        ("mem.out[0]", "read_access", "read_access(mem.out[0]) = half", "= {whole}"),
        ("mem.in[0]", "write_access", "= std::vector{half}", "write_access(mem.in[0]) = read_access"),
    ):
        first, second = line_of("faults.h", first), line_of("faults.h", second)
        assert f"{first}: {port}: this {call} has no effect, since the later one at {second} counts." in outcome.out
    into, out_of, _ = load(tmp_path / "graph.yaml").connections
    assert into.write[0].tiling_dimension == out_of.read[0].tiling_dimension == (16,)


@pytest.mark.parametrize(
    ("name", "note", "doubts"),
    [
        ("loop", "mem.out[0]: this line assigns read_access more than once, and only the last", ()),
        ("outer", "mem.in[0]: this write_access is not kept, since it differs from", ("a second write_access",)),
        ("outside", "in: read_access is for a buffer outside the imported graph", ("read_access",)),
    ],
)
def test_a_pattern_that_is_not_kept_is_named(fault, name, note, doubts):
    imported = import_graph(fault(name))
    [found] = imported.left_out
    assert found.startswith(line_of("faults.h", f'== "{name}"') + f": {note}")
    assert imported.scenario.left_out == doubts


def test_to_extend_or_copy_a_list_of_patterns_is_no_second_assignment(fault):
    imported = import_graph(fault("once"))
    assert (imported.left_out, len(imported.scenario.connections[1].write)) == ((), 2)


def test_a_failed_import_leaves_the_old_scenario(fault, tmp_path, cli):
    (tmp_path / "graph.yaml").write_text("old")
    outcome = cli("import", fault("bypass"), "-o", tmp_path / "graph.yaml")
    assert (outcome.status, outcome.out) == (2, "")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("graph.yaml", "old")]


@pytest.mark.parametrize(
    ("parts", "start"),
    [
        ({"inside": "adf::teleport(mem);"}, "graph.h:11: adf::teleport is not a call that aiesim models."),
        ({"before": '#error "N is not set"'}, "graph.h:2: the graph does not compile: "),
        ({"before": '#include "sizes.h"'}, "graph.h:2: cannot find the header sizes.h."),
        ({"before": '#include "../sizes.h"'}, "graph.h:2: cannot find the header ../sizes.h."),
        ({"before": '#include "sizes.h"', "after": "Copy copy;"}, "graph.h:2: cannot find the header sizes.h."),
        ({"after": "struct Other : adf::graph {};"}, "graph.h: there are several top graphs: Copy, Other."),
        ({"after": "template <int N> struct Top : adf::graph { Copy c; };"}, "graph.h: cannot construct the top graph"),
        ({"before": "static_assert(sizeof(int16) == 4);"}, "graph.h:2: the graph does not compile: static"),
        (
            {
                "before": "constexpr int lanes() { return aie::lanes; }",
                "size": "int32(std::array<int, lanes()>().size())",
            },
            "graph.h:2: the graph does not compile",
        ),
        # Were these declarations left out, the graph would compile, with the wrong size.
        (
            {"before": "const int N = 8; namespace own { const int N = aie::lanes;", "size": "N", "after": "}"},
            "graph.h:2: the graph does not compile",
        ),
        (
            {"before": "int n = 8; int grow(int by) { return n += by; } int grown = grow(aie::lanes);", "size": "n"},
            "graph.h:2: the graph does not compile",
        ),
    ],
)
def test_source_that_does_not_compile(written, parts, start):
    assert failure(written(**parts)).startswith(start)


@pytest.mark.parametrize(
    ("name", "files", "fix"),
    [
        ("sizes.h", ["common/sizes.h"], "Add -I common."),
        ("log/out.h", ["a/b/c/log/out.h", "v2/log/out.h", ".old/log/out.h"], "Add -I v2 or -I a/b/c."),
        ("../../sizes.h", ["include/sizes.h", "include/a/b/other.h"], "Add -I include/a/b."),
        ("fir_sr_sym_graph.hpp", [], "L1/include/aie, L1/src/aie and L2/include/aie with -I."),
        ("common/xf_aie_const.hpp", [], "vision library's: give its L1/include/aie-ml"),
        ("aie_config.h", [], "run the build step that writes it"),
        ("xrt_sizes.h", [], "run the build step that writes it"),
        ("experimental/sizes.h", [], "run the build step that writes it"),
    ],
)
def test_a_missing_header_is_never_passed_over_and_is_looked_for(written, tmp_path, name, files, fix):
    for file in (".git/HEAD", *files):
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).touch()
    message = failure(written(before=f'#include "{name}"\n#ifndef N\n#define N 8\n#endif', size="N"))
    assert message.startswith(f"graph.h:2: cannot find the header {name}.")
    assert fix in message


def test_vendors_headers_need_not_exist_unless_the_graph_uses_them(written):
    before = "".join(f"#include <{name}>\n" for name in ("xtime_l.h", "ap_int.h", "experimental/xrt_aie.h"))
    assert import_graph(written(before + "ap_uint<8> unused;")).scenario.buffers["mem"].shape == (16,)
    assert "'ap_uint'" in failure(written(before, size="sizeof(ap_uint<64>)"))


@pytest.mark.parametrize(
    "parts", [{"size": "WANTED"}, {"before": "using T = WANTED;", "size": "sizeof(T)"}, {"inside": "WANTED x;"}]
)
def test_a_missing_macro_is_named(written, parts):
    assert "add -D WANTED=VALUE" in failure(written(**parts))


def test_a_macro_that_only_a_condition_misses_is_listed_as_assumed(written):
    source = written(
        "#if WIDE && !__X86SIM__\n#define N 32\n#else\n#define N 8\n#endif\n#if __X86SIM__\n#endif", size="N"
    )
    notes = [[note for note in import_graph(source, defines=each).assumed if "#if" in note] for each in ([], ["WIDE"])]
    assert notes == [
        ["graph.h:2: WIDE: not defined, so #if takes it as 0. If your build defines it, give it with -D"],
        [],
    ]


def test_a_source_without_a_graph(tmp_path):
    (tmp_path / "host.cpp").write_text("int main() {}")
    assert "there is no class derived from adf::graph." in failure(tmp_path / "host.cpp")


def test_a_source_past_the_limit(written, monkeypatch):
    monkeypatch.setattr(preprocess, "MAX_SOURCE_BYTES", 1000)
    assert "larger than the limit of 1,000 bytes" in failure(written())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"output": "graph.h"}, "will not write to graph.h."),
        ({"output": "graph.overlay.yaml"}, "will not write to graph.overlay.yaml."),
        ({"defines": ["-o x"]}, "-D -o x does not name a macro."),
        ({"timeout": 0}, "0 is not a time limit."),
        ({"timeout": 0.001}, "the compiler did not finish within 0.001 s."),
    ],
)
def test_bad_options(written, options, words):
    assert words in failure(written(), **options)


def test_a_source_that_is_not_a_file(tmp_path):
    assert failure(tmp_path).startswith("cannot read the file")


def test_compilers_that_do_not_work(written, monkeypatch, tmp_path):
    source = written()
    monkeypatch.setenv("CXX", "false --quiet")
    assert "the compiler failed: it ended with status 1." in failure(source)
    (tmp_path / "junk").touch(0o755)
    monkeypatch.setenv("CXX", "./junk")
    assert failure(source).startswith("cannot run ./junk")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CXX", "g++; touch made")
    assert failure(source).startswith("CXX is 'g++; touch made', which is not a program.")
    monkeypatch.delenv("CXX")
    assert failure(source).startswith("importing needs a C++17 compiler")
