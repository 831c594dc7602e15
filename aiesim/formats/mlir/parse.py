"""The grammar. It knows no op, so whoever decodes one has to check it."""

import re

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken

from aiesim.errors import InputError
from aiesim.formats.mlir.syntax import Group, Item, Op

MAX_BYTES = 8 << 20
MAX_DEPTH = 48  # of brackets

_VALUE = r"%[\w$.-]{1,200}"
_OP = r"""(?:(?:[A-Za-z_]\w{0,60}(?:\.\w{1,60}){1,5}|module|return|call)(?![\w.$])(?!\s*[=,])|"\w+\.[\w.]+"(?=\s*\())"""
_GRAMMAR = rf"""
start: _item* op*
op: RESULTS? OP _item* | LABEL _item*
_item: TOKEN | NUMBER | group
group: ROUND _inner* ")" | SQUARE _inner* "]" | ANGLE _inner* ">" | CURLY _item* op* "}}"
_inner: _item | OP

RESULTS.4: /{_VALUE}(?::\d+)?(?:\s*,\s*{_VALUE}(?::\d+)?){{0,63}}\s*=(?=\s*{_OP})/
OP.3: /{_OP}/
LABEL.3: /\^[\w$.-]+(?=\s*(?:\([^()]{{0,2000}}\)\s*)?:)/
NUMBER.2: /-?(?:0x[0-9a-fA-F]{{1,32}}|[0-9]{{1,40}})(?![\w.])/
TOKEN.1: /dense<[^<>]*>|@?"(?:[^"\\\n]|\\.)*"|[%@^][\w$.-]+(?:#\d+)?|[#!]?[\w?][\w?$.]*|->|[<>]=(?=\s*-?\d)|[-+*=:,|]/
ROUND: "("
SQUARE: "["
ANGLE: "<"
CURLY: "{{"
IGNORED.5: /(?:\s+|\/\/[^\n]*)+|\{{-#[\s\S]*/
%ignore IGNORED
"""


class _Builder(Transformer[Token, Group]):
    """Builds as the parser reduces, so that nothing recurses."""

    def __init__(self, file: str, first_line: int) -> None:
        super().__init__()
        self.file, self.first_line = file, first_line

    def where(self, line: int | None) -> str:
        return f"{self.file}:{(line or 1) + self.first_line - 1}" if self.file else ""

    def start(self, children: list[Token | Group | Op]) -> Group:
        return _group("{", children)

    def group(self, children: list[Token | Group | Op]) -> Group:
        opening = children[0]
        assert isinstance(opening, Token)
        group = _group(opening.value, children[1:])
        if group.depth > MAX_DEPTH:
            raise InputError(f"brackets are nested over {MAX_DEPTH} deep.", "Nest them less.", self.where(opening.line))
        return group

    def op(self, children: list[Token | Group]) -> Op:
        first, results = children[0], list[str]()
        assert isinstance(first, Token)
        if first.type == "RESULTS":
            children = children[1:]
            for name, count in re.findall(r"(%[\w$.-]+)(?::(\d{1,3}))?", first.value):
                results += [f"{name}#{place}" for place in range(int(count))] if count else [name]
        name = str(children[0])
        items = tuple(map(_item, children[1:]))
        return Op(name.strip('"'), tuple(results), items, self.where(first.line), generic=name[0] == '"')


def _item(child: Token | Group) -> Item:
    if isinstance(child, Group):
        return child
    return int(child.value, 16 if "x" in child.value else 10) if child.type == "NUMBER" else str(child.value)


def _group(bracket: str, children: list[Token | Group | Op]) -> Group:
    items = tuple(_item(child) for child in children if not isinstance(child, Op))
    ops = tuple(child for child in children if isinstance(child, Op))
    inner = (item for part in (items, *(op.items for op in ops)) for item in part if isinstance(item, Group))
    return Group(bracket, items, ops, 1 + max((group.depth for group in inner), default=0))


def parse_mlir(text: str, file: str = "", first_line: int = 1) -> Group:
    """Any piece of MLIR whose brackets balance. What stands before its first op is in `items`."""
    builder = _Builder(file, first_line)
    try:
        parsed = Lark(_GRAMMAR, parser="lalr", lexer="basic", transformer=builder).parse(text)
    except UnexpectedInput as error:
        if isinstance(error, UnexpectedToken) and error.token.type == "$END":
            cause, fix = "the text ends before a bracket is closed.", "Check that it is whole."
        else:
            found = text[error.pos_in_stream :][:40].partition("\n")[0]
            cause, fix = f"{found!r} cannot stand here in MLIR.", "Check the brackets and quotes up to this place."
        raise InputError(cause, fix, builder.where(error.line)) from None
    assert isinstance(parsed, Group)
    return parsed
