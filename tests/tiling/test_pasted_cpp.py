import random
import re

import pytest

from aiesim.api.tiling import explain_tiling
from aiesim.errors import InputError
from aiesim.formats.pattern_file import parse_patterns
from aiesim.report.tiling.text import explanation_text

FIELDS = ".buffer_dimension = {4, 2}, .tiling_dimension = {1, 2}, .offset = {0, 0}"
LOOP = ".tile_traversal = {{.dimension = 0, .stride = 1, .wrap = 4}}"
BODY = f"{FIELDS}, {LOOP}"
SPELLINGS = [
    f"adf::tiling({{{BODY}}})",
    f"{{{BODY}}}",
    BODY,
    f"adf::read_access(mem.out[0]) = adf::tiling({{ // rows\n{FIELDS}, /* a\nb */ {LOOP},\n}});",
    f"tiling({{{FIELDS} {LOOP.replace('dimension', 'order')}}})",
    "tiling({{4, 2}, {1, 2}, {0, 0}, {{0, 1, 4}}, -1})",
    f"static const adf::tiling_parameters t{{{FIELDS}, .tile_traversal{{adf::traversing_parameters{{0, 1, 4}}}}}};",
    f"tiling_parameters t = {{{BODY}}};\nconnect(mem.out[0], k.in[0]);\nread_access(mem.out[0]) = tiling(t);",
    f"std::vector<access_pattern> both = {{tiling({{{FIELDS}, .tile_traversal = {{{{0, 1, 2}}}}}}),\n"
    f"tiling({{{FIELDS.replace('{0, 0}', '{2, 0}')}, .tile_traversal = {{{{0, 1, 2}}}}}})}};",
    "#pragma once\n#include <adf.h>\n#define W 1 + \\\n 1\nconstexpr unsigned int H = -(-5 / 2);\n"
    "#ifndef W\n#define W 9\n#else\nstd::vector<uint32_t> shape = {W * 3, (uint32_t)H};\n#endif\n"
    "tiling({.buffer_dimension = shape, .tiling_dimension = {1u, static_cast<int>(H)},\n"
    ".tile_traversal = {{0, uint32_t(1), 1 << 0x2}}})",
]


@pytest.mark.parametrize("text", SPELLINGS)
def test_ways_to_spell_one_transpose(text):
    assert explain_tiling(text).order.tolist() == [0, 4, 1, 5, 2, 6, 3, 7]


def test_the_direction_comes_from_the_access():
    assert explain_tiling(f"write_access(mem.in[0]) = tiling({{{BODY}}});").port.write


def test_a_macro_given_outside_wins():
    text = "#define N 2\ntiling({.buffer_dimension = {N}, .tiling_dimension = {Config::SIZE}})"
    assert explain_tiling(text, defines={"N": "2*2", "Config::SIZE": 3}).order.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tiling({\n.tiling_dimension = {N}})", ":2: unknown name 'N'.\nGive its value with -D N=VALUE"),
        ("tiling({\n\n.tiling_dimensions = {4}})", ":3: unknown key 'tiling_dimensions'"),
        ("tiling({.tiling_dimension = {4}, .offset = {0}\n", ":1: expected ',' or '}', but found the end"),
        ("tiling({.tiling_dimension {4}, .offset 0})", "expected '=', but found '0'"),
        ("tiling({.tiling_dimension = {4}}", "expected ')'"),
        ("tiling({.tiling_dimension = {4}}))", "expected ';'"),
        ("tiling({.tiling_dimension = {,}})", "expected a value"),
        ("tiling({.tiling_dimension = {4 / 0}})", "divides by zero"),
        ("tiling({.offset = {0}, .offset = {1}})", "the field 'offset' is given twice"),
        ("tiling({.offset = {0}, {1}})", "mix named and unnamed values"),
        ("tiling({{4}, {4}, {0}, {}, -1, 2})", "hold 6 values without names"),
        ("int n = 4;", "there is no tiling here"),
        ("int GIVEN = 4;", "declares no plain name, or one that is already a macro"),
        ("/* tiling({})", "this comment is never closed"),
        ("#if N > 2\n#endif", "'#if' is not read here"),
        ("tiling_parameters t;", "'t' is declared without a value"),
        (f"tiling_parameters t = {{{BODY}}};\nt.repetition = 2;", ":2: a statement that starts with 't' is not read"),
        (f"for (int i = 0; i < 2; i++) read_access(m.out[i]) = tiling({{{BODY}}});", "starts with 'for'"),
        (f"write_access(a) = tiling({{{BODY}}});\nread_access(b) = tiling({{{BODY}}});", ":2: this is a second tiling"),
        ("{" * 100, "nested deeper than the limit of 32"),
        ("".join(f"#define M{n} M{n + 1}\n" for n in range(40)) + "M0", "macros are nested deeper"),
        ("#define M20\n" + "".join(f"#define M{n} M{n + 1} M{n + 1}\n" for n in range(20)) + "M0", "100,000 tokens"),
        ("auto v0 = {1};" + "".join(f"auto v{n + 1} = {{v{n}, v{n}}};" for n in range(30)), "variables, written out"),
    ],
    ids=lambda value: value[:30],
)
def test_messages(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        parse_patterns(text, "t.h", {"GIVEN": "1"})


def test_damaged_text_gives_a_result_or_a_message():
    rng, understood = random.Random(0), 0
    pieces = [*"{}(),.;=#-*/<>\n\\\0", "0", "7", "99999999999", "tiling", "int", "t", "/*", "é"]
    for _ in range(1000):
        tokens = re.findall(r"\w+|\W", rng.choice(SPELLINGS))
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(tokens))
            tokens[at : at + rng.randint(0, 3)] = rng.choices(pieces + tokens, k=rng.randint(0, 2))
        try:
            understood += bool(explanation_text(explain_tiling("".join(tokens) + "\n")))
        except InputError as error:
            assert error.where and error.fix
    assert understood > 30
