"""Finds the access patterns in a piece of an IRON or mlir-aie Python program, which is parsed and never run."""

import ast
import re
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from aiesim.errors import InputError
from aiesim.formats.arithmetic import evaluate
from aiesim.formats.pasted.patterns import HOST_DIMENSIONS, PastedPattern, with_length, with_offsets
from aiesim.formats.yaml.tree import shown

_LOOSE = "loose_arguments"  # the call that is put around arguments that were pasted without their own
_MAX_LOOSE_LINES = 40
_MAX_DEPTH = 32  # of names that are defined by other names
_LISTS = {
    **dict.fromkeys(("dims_to_stream", "dimensionsToStream"), "read"),
    **dict.fromkeys(("dims_from_stream", "dims_from_stream_per_cons", "default_dims_from_stream_per_cons"), "write"),
    **dict.fromkeys(("dimensionsFromStream", "dimensionsFromStreamPerConsumer"), "write"),
    **dict.fromkeys(("dimensions", "dims"), ""),
}
_POSITIONAL = {
    "TensorAccessPattern": ("tensor_dims", "offset", "sizes", "strides"),
    "object_fifo": ("", "", "", "", "", "dimensionsToStream", "dimensionsFromStreamPerConsumer"),
}
_ON_THE_HOST = re.compile(r"TensorAccessPattern|\w*dma_memcpy_nd|shim_dma_\w+")
_DTYPE = re.compile(r"\bnp\.(u?int(?:8|16|32|64)|float(?:16|32))\b|\b(bfloat16)\b")
Arguments = dict[str, ast.expr]


def _parse(text: str, filename: str) -> ast.Module:
    """Whole statements, and then perhaps arguments without their call."""
    text = re.sub(r"(?<=[\])]) (?=offset=)", ", ", text)  # a TensorAccessPattern prints itself without this comma
    lines = textwrap.dedent(text).rstrip().splitlines()
    unindented = [line.lstrip() for line in lines]  # for a selection that began after the first line's indentation
    starts = range(max(len(lines) - _MAX_LOOSE_LINES, 0), len(lines))
    attempts = [[*lines[:start], f"{_LOOSE}({lines[start]}", *lines[start + 1 :], ")"] for start in starts]
    failure = None
    for attempt in (*attempts, lines, unindented):
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse("\n".join(attempt))
        except SyntaxError as error:
            failure = error if attempt is lines else failure
        except (RecursionError, MemoryError, ValueError):
            raise InputError("this Python is nested too deeply to read.", "Paste only the pattern.", filename) from None
    assert failure
    fix = "Paste whole statements, or arguments such as sizes=[4, 2], strides=[1, 4]."
    raise InputError(f"this is not valid Python: {failure.msg}.", fix, f"{filename}:{failure.lineno or 1}")


def _called(call: ast.Call) -> str:
    return call.func.attr if isinstance(call.func, ast.Attribute) else getattr(call.func, "id", "")


class _Names:
    """The values of names. A name has one only if the text binds it in just one way, since no branch or loop is run."""

    def __init__(self, module: ast.Module, filename: str, defines: Mapping[str, str]) -> None:
        self.filename, self.defines = filename, defines
        values: dict[ast.AST, ast.expr] = {}
        self.bound: dict[str, list[ast.expr | None]] = defaultdict(list)
        self.lines: dict[str, int] = {}  # where each name is last given a value
        self.numbers: dict[str, int] = {}
        for node in ast.walk(module):
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    values[target] = node.value
                    if isinstance(target, ast.Tuple) and isinstance(node.value, ast.Tuple):
                        values.update(zip(target.elts, node.value.elts, strict=False))
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                self.bound[node.id].append(values.get(node))
                self.lines[node.id] = node.lineno
            elif isinstance(node, ast.arg):
                self.bound[node.arg].append(None)
            elif isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.value, ast.Name):
                if isinstance(node, ast.Attribute) or isinstance(node.ctx, ast.Store):  # it may be changed in place
                    self.bound[node.value.id].append(None)
            elif isinstance(node, ast.Call) and _called(node) == _LOOSE:
                for keyword in node.keywords:
                    if keyword.arg != getattr(keyword.value, "id", None):
                        self.bound[keyword.arg or ""].append(keyword.value)
                    self.lines[keyword.arg or ""] = keyword.lineno

    def where(self, node: ast.expr) -> str:
        return f"{self.filename}:{node.lineno}"

    def definition(self, name: ast.Name, depth: int) -> ast.expr:
        ways = self.bound.get(name.id, [])
        if len(ways) == 1 and ways[0] and depth < _MAX_DEPTH:
            return ways[0]
        cause = f"{shown(name.id)} has no one value here." if ways else f"unknown name {shown(name.id)}."
        fix = f"Give a number with -D {name.id[:100]}=VALUE, or paste its one definition above."
        raise InputError(cause, fix, self.where(name))

    def followed(self, node: ast.expr) -> ast.expr:
        depth = 0
        while isinstance(node, ast.Name):
            node, depth = self.definition(node, depth), depth + 1
        return node

    def items(self, node: ast.expr) -> list[ast.expr]:
        node = self.followed(node)
        if isinstance(node, ast.Call) and _called(node).endswith("_layout"):  # bd_dim_layout(size=4, stride=1)
            named = {keyword.arg: keyword.value for keyword in node.keywords}
            keys = ("size", "stride", "const_pad_before", "const_pad_after")
            return [*node.args, *(named[key] for key in keys if key in named)]
        if not isinstance(node, ast.List | ast.Tuple):
            cause = f"{shown(ast.unparse(node))} is not a plain list, and Python is not run."
            raise InputError(cause, "Print it in your program, and paste what it prints.", self.where(node))
        return node.elts

    def number(self, node: ast.expr, depth: int = 0) -> int:
        names = {each.id: each for each in ast.walk(node) if isinstance(each, ast.Name)}
        if not any(isinstance(each, ast.Call | ast.Attribute) for each in ast.walk(node)):
            for key, name in names.items():
                if key in self.defines:
                    self.numbers[key] = self.whole(self.defines[key], f"-D {key}")
                elif key not in self.numbers:
                    self.numbers[key] = self.number(self.definition(name, depth), depth + 1)
        return self.whole(ast.unparse(node), self.where(node))

    def whole(self, text: str, where: str) -> int:
        if not isinstance(value := evaluate(text, self.numbers, where), int):
            raise InputError(f"{shown(text)} is {value}, which is not a whole number.", "Divide with //.", where)
        return value

    def integers(self, node: ast.expr) -> tuple[int, ...]:
        return tuple(map(self.number, self.items(node)))

    def pair_lists(self, node: ast.expr) -> list[list[tuple[int, ...]]]:
        """From a list of pairs, or from a list of such lists, which has one for each FIFO or consumer."""

        def nested(item: ast.expr) -> bool:
            inner = self.items(item)
            return not inner or isinstance(inner[0], ast.List | ast.Tuple | ast.Call)

        items = self.items(node)
        lists = [self.items(item) for item in items] if items and nested(items[0]) else [items]
        found = [[self.integers(pair) for pair in pairs] for pairs in lists if pairs]
        if any(len(pair) != 2 for pairs in found for pair in pairs):
            raise InputError("this is not a list of pairs.", "Write it as [(4, 1), (2, 4)].", self.where(node))
        return found


def _patterns(called: str, given: Arguments, names: _Names, where: str) -> Iterator[PastedPattern]:
    def number(*keys: str) -> int | None:
        return next((names.number(given[key]) for key in keys if key in given), None)

    padding = given.get("pad_dimensions") or given.get("padDimensions")
    pad = tuple(next(iter(names.pair_lists(padding)), ())) if padding else ()
    found = [
        PastedPattern(tuple(size for size, _ in pairs), tuple(stride for _, stride in pairs), direction=direction)
        for key, direction in _LISTS.items()
        if key in given
        for pairs in names.pair_lists(given[key])
    ]
    on_host = bool(_ON_THE_HOST.fullmatch(called))
    if "sizes" in given and ("strides" in given or on_host):
        sizes = names.integers(given["sizes"])
        strides = names.integers(given["strides"]) if "strides" in given else (*[0] * (len(sizes) - 1), 1)
        found = [PastedPattern(sizes, strides)]
        on_host |= "offsets" in given or (len(sizes) == len(strides) == HOST_DIMENSIONS and not strides[0])
    for pattern in found:
        shape = names.integers(given["tensor_dims"]) if "tensor_dims" in given else ()
        port = " ".join(ast.unparse(given[key]) for key in ("metadata", "mem") if key in given)
        pattern = replace(pattern, offset=number("offset") or 0, shape=shape, where=where, port=port)
        pattern = replace(pattern, pad=pad if pattern.direction != "write" else (), tile="shim" if on_host else "")
        if "offsets" in given and "sizes" in given:  # those of a split or a join are the places of its parts
            pattern = with_offsets(pattern, names.integers(given["offsets"]))
        yield with_length(pattern, number("len", "transfer_len"))


def python_patterns(text: str, filename: str, defines: Mapping[str, str]) -> list[PastedPattern]:
    module = _parse(text, filename)
    names, found = _Names(module, filename, defines), list[PastedPattern]()
    calls = sorted((node for node in ast.walk(module) if isinstance(node, ast.Call)), key=lambda call: call.lineno)
    try:
        for call in (call for call in calls if _called(call) != _LOOSE):
            given = dict(zip(_POSITIONAL.get(_called(call), ()), call.args, strict=False))
            given |= {keyword.arg or "": keyword.value for keyword in call.keywords}
            given = {key: value for key, value in given.items() if getattr(value, "value", ...) is not None}
            found += _patterns(_called(call), given, names, names.where(call))
        if not found:  # loose arguments and plain assignments, or just a list of pairs
            given = {key: ast.Name(key, lineno=line) for key, line in names.lines.items()}
            bare = [each for call in calls if _called(call) == _LOOSE for each in call.args]
            given |= {"dims": bare[0]} if len(bare) == 1 and isinstance(bare[0], ast.List) else {}
            line = min((value.lineno for key, value in given.items() if key in (*_LISTS, "sizes")), default=1)
            found += _patterns("", given, names, f"{filename}:{line}")
    except RecursionError:
        raise InputError("this Python is nested too deeply to read.", "Paste only the pattern.", filename) from None
    if not found:
        fix = "Paste dims_to_stream=[...], sizes= with strides=, or what a TensorAccessPattern prints."
        raise InputError("there is no access pattern in this Python.", fix, filename)
    dtypes = {numpy or other for numpy, other in _DTYPE.findall(re.sub(r"#.*", "", text))}
    return [replace(pattern, dtype=min(dtypes)) for pattern in found] if len(dtypes) == 1 else found
