"""MLIR without its dialects: an op is results, a name, and then tokens and bracketed groups up to the next op."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from aiesim.errors import InputError


@dataclass(frozen=True, eq=False)
class Group:
    """What lies between two brackets. Only braces hold ops, among which a block's label is one, named like `^bb1`."""

    bracket: str  # the opening one
    items: tuple["Item", ...]
    ops: tuple["Op", ...] = ()
    depth: int = 1

    @cached_property
    def entries(self) -> list["Items"]:
        """The items, split at commas."""
        entries: list[list[Item]] = [[]]
        for item in self.items:
            if item == ",":
                entries.append([])
            else:
                entries[-1].append(item)
        return [tuple(entry) for entry in entries if entry]

    @cached_property
    def fields(self) -> dict[str, "Items"]:
        """The entries that read `key = value`."""
        return {unquoted(entry[0]): entry[2:] for entry in self.entries if entry[1:2] == ("=",) and entry[2:]}


Item = str | int | Group  # a string keeps its quotes, and `%value`, `@symbol` and `^block` their marks
Items = tuple[Item, ...]


@dataclass(frozen=True, eq=False)
class Op:
    name: str
    results: tuple[str, ...]
    items: Items
    where: str
    generic: bool = False  # written as `"dialect.op"(...)`

    def error(self, predicate: str, fix: str = "") -> InputError:
        fix = fix or "Compare it with what mlir-aie prints for this op."
        return InputError(f"{self.name} {predicate}", fix, self.where)

    def groups(self, bracket: str) -> list[Group]:
        return groups(self.items, bracket)

    @cached_property
    def arguments(self) -> list[Items]:
        """The entries of the first parentheses."""
        found = self.groups("(")
        return found[0].entries if found else []

    def argument(self, place: int) -> Items:
        if place >= len(self.arguments):
            raise self.error(f"lacks argument {place + 1}.")
        return self.arguments[place]

    @cached_property
    def attributes(self) -> dict[str, Items]:
        """The `key = value` entries in its braces and its first parentheses."""
        holders = [*self.groups("(")[:1], *self.groups("{")]
        return {key: value for group in holders for key, value in group.fields.items()}

    @cached_property
    def regions(self) -> list[tuple["Op", ...]]:
        """The ops of each pair of braces that holds any or is empty, also within `[{...}, {...}]` or `({...})`."""
        outer = [item for item in self.items if isinstance(item, Group)]
        braces = [inner for group in outer for inner in ([group] if group.bracket == "{" else groups(group.items, "{"))]
        return [group.ops for group in braces if not group.items]

    @property
    def body(self) -> tuple["Op", ...]:
        return self.regions[0] if self.regions else ()

    @cached_property
    def operands(self) -> list[str]:
        """Every `%value` outside its regions, in order."""
        return [token for token in tokens(self.items) if isinstance(token, str) and token[0] == "%"]

    @cached_property
    def symbols(self) -> list[str]:
        """Every `@symbol` outside its regions, without the mark."""
        return symbols(self.items)

    def symbol(self) -> str:
        if not self.symbols:
            raise self.error("lacks a @name.")
        return self.symbols[0]

    def operand(self, place: int = 0) -> str:
        if place >= len(self.operands):
            raise self.error(f"lacks operand {place + 1}.")
        return self.operands[place]

    def integer(self, items: Items) -> int:
        """A literal such as `4` or `4 : i32`."""
        if not items or not isinstance(items[0], int):
            raise self.error(f"has '{spelt(items)}' where a whole number belongs.")
        return items[0]

    def number(self, key: str, default: int | None = None) -> int:
        """An attribute that is a whole number. Without a default it must be there."""
        if key in self.attributes:
            return self.integer(self.attributes[key])
        if default is None:
            raise self.error(f"lacks the attribute {key}.")
        return default

    def flag(self, key: str, default: bool = False) -> bool:
        return self.attributes[key][0] in ("true", 1) if key in self.attributes else default

    def text(self, key: str) -> str:
        """An attribute that is a string or a symbol; empty if it is not there."""
        return unquoted(self.attributes[key][0]) if key in self.attributes else ""

    def walk(self) -> Iterator["Op"]:
        """This op and all within it."""
        yield self
        for region in self.regions:
            for op in region:
                yield from op.walk()


def groups(items: Items, bracket: str) -> list[Group]:
    return [item for item in items if isinstance(item, Group) and item.bracket == bracket]


def tokens(items: Items) -> Iterator[str | int]:
    for item in items:
        if isinstance(item, Group):
            yield from tokens(item.items)
        else:
            yield item


def symbols(items: Items) -> list[str]:
    return [unquoted(token) for token in tokens(items) if isinstance(token, str) and token[0] == "@"]


def after(items: Items, keyword: str) -> Items:
    """What follows a keyword, less any `=` or `:` straight after it. Empty if the keyword is not there."""
    rest = items[items.index(keyword) + 1 :] if keyword in items else ()
    return rest[1:] if rest[:1] in (("=",), (":",)) else rest


def unquoted(item: Item) -> str:
    return spelt((item,)).removeprefix("@").strip('"')


def spelt(items: Items) -> str:
    """For messages: the items, with what lies in brackets left out."""
    closing = {"(": "(...)", "[": "[...]", "{": "{...}", "<": "<...>"}
    return " ".join(closing[item.bracket] if isinstance(item, Group) else str(item) for item in items)
