"""Names and values as C++. Whatever a user wrote passes through here, and stays a name, a string or a comment."""

import re

from aiesim.device.dtypes import DTYPES

# Members that would hide a method of adf::graph or a type, or that the preprocessor would replace.
_RESERVED = re.compile(
    r"init|run|wait|resume|end|update|read|adf|std|aiesim\w*|AIESIM\w*|REGISTER_\w+|_\w*|NULL|NAN|INFINITY|BUFSIZ"
    r"|E[A-Z0-9]{2,}|M_\w+|\w+_(MAX|MIN)|errno|linux|unix|typeof|restrict|std(in|out|err)|" + "|".join(DTYPES)
)


def fresh(name: str, taken: set[str]) -> str:
    """`name`, or the nearest one that C++ allows and that is not yet taken. It is taken from then on."""
    name = f"n_{name.lstrip('_')}_" if _RESERVED.fullmatch(name) else name
    while name in taken:
        name += "_"
    taken.add(name)
    return name


def string(text: str) -> str:
    """A question mark could begin a trigraph, so it is escaped too."""
    data = text.encode(errors="surrogateescape")
    return '"' + "".join(chr(b) if 32 <= b < 127 and b not in b'"\\?' else f"\\{b:03o}" for b in data) + '"'


def comment(text: str) -> str:
    """A backslash, or its trigraph, would join the next line to the comment."""
    return "// " + re.sub(r"[^ -\[\]-~]+|\?\?+", " ", text).strip()
