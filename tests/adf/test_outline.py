import random

import pytest

from aiesim.frontends.adf.capture.outline import outline
from aiesim.frontends.adf.capture.survey import SourceSurvey
from aiesim.frontends.adf.capture.unit import Unit
from tests.adf.sources import GRAPHS


def survey(text):
    return SourceSurvey(Unit.parse(f'# 1 "graph.h"\n{text}'))


@pytest.mark.parametrize(
    ("text", "kind", "declared"),
    [
        ("kernel a, b[2][3], c{}, *d = e;", "other", ["a", "b", "c", "d"]),
        ("std::array<port<input>, (N > 2)> in;", "other", ["in"]),
        ("const bool small = N < 4, large = N > 9;", "other", ["small", "large"]),
        ("A::A(int n) : x{n}, y(n) { z = '}'; }", "function", ["A"]),
        ('template <class T = B<int>> auto f(T t) -> decltype(t) { return R"x(})")x"; }', "function", ["f"]),
        ("auto f = [](int x) { return x; };", "other", ["f"]),
        ("struct alignas(32) A final : B<1> {} a;", "class", ["A", "a"]),
        ("enum class E : int { x = 1'000 };", "other", []),
    ],
)
def test_one_declaration(text, kind, declared):
    [found] = outline(text, [(0, len(text))])
    assert (found.kind, found.declared, found.start, found.end) == (kind, declared, 0, len(text))


def test_operators_are_functions():
    text = "struct A { bool operator<(A) const { return 1; } void operator=(A) {} int operator()(int) {} int x; };"
    assert [d.kind for d in outline(text, [(0, len(text))])] == ["class", *["function"] * 3, "other"]


@pytest.mark.parametrize(
    ("text", "instances"),
    [
        ("G g, many[2];", ["g", "many"]),
        ("typedef G H; namespace n { static H h(1, 2); }", ["h"]),
        ("auto* g = new G;", ["g"]),
        ("std::array<G, 2> all;", ["all"]),
        ("class F; extern G g; void use(G& g); G* find(G* g) { return g; } const int n = G::size;", []),
        ("int main() { G g; } std::array<int, G::size> table; auto n = G::size;", []),
        ("struct Holder { G g; }; Holder holder;", ["holder"]),
        ("struct F : G {} f;", ["f"]),
    ],
)
def test_global_graphs_are_found(text, instances):
    assert [name for _, name in survey("struct G : adf::graph {};" + text).instances] == instances


def test_the_top_graph_is_the_one_that_no_other_uses():
    text = "namespace n { struct A : graph {}; using Part = A; template <int N = 1> struct B : graph { Part p; }; }"
    assert survey(text).only_top("graph.h") == "n::B<>"


def test_mangled_source_gives_no_traceback():
    text, choose = (GRAPHS / "habits.h").read_text(), random.Random(1)
    for _ in range(150):
        cuts = sorted(choose.randrange(len(text)) for _ in range(4))
        noise = "".join(choose.choices(["{", "}", "<", "(", ";", '"', "template", " class ", "operator", ":"], k=5))
        found = survey(text[cuts[0] : cuts[1]] + noise + text[cuts[2] : cuts[3]])
        assert all(d.start < d.end for d in found.declarations)
        assert set(found.members()) <= found.types
    assert len(survey("struct A {" * 5000).declarations) <= 100
