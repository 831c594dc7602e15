"""Writes the manual's tables of keys from the models that read scenarios. Run it after changing a field.

A line such as `<!-- keys: Buffer -->` stands above each table. The table has the fields that the model adds to its
base, and with `<!-- keys: Interleave with Requirement -->` those of that base too.
"""

import re
from pathlib import Path

from pydantic.fields import FieldInfo

import aiesim.scenario.interleave  # noqa: F401  (it brings in every model)
from aiesim.access.spellings import Record

PAGES = sorted(Path(__file__).parent.glob("*.md"))
TABLE = re.compile(r"^(<!-- keys: (\w+)(?: with (\w+))? -->\n)(?:\n(?:\|.*\n)+)?", re.MULTILINE)


def models(base: type[Record] = Record) -> dict[str, type[Record]]:
    found = {base.__name__: base}
    for model in base.__subclasses__():
        found |= models(model)
    return found


def default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if isinstance(field.default, bool):
        return str(field.default).lower()
    if isinstance(field.default, int):
        return str(field.default)
    return f"`{field.default}`" if isinstance(field.default, str) and field.default else ""


def table(model: type[Record], oldest: type[Record]) -> str:
    inherited = oldest.__mro__[1].model_fields
    rows = [("Key", "Default", "Meaning")]
    for name, field in model.model_fields.items():
        if name not in inherited:
            rows.append((f"`{field.alias or name}`", default(field), " ".join(field.description.split())))
    head, *body = (f"| {' | '.join(row)} |".replace("|  |", "| |") for row in rows)
    return "\n".join([head, "|---|---|---|", *body, ""])


def with_tables(text: str) -> str:
    known = models()
    return TABLE.sub(lambda mark: f"{mark[1]}\n{table(known[mark[2]], known[mark[3] or mark[2]])}", text)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(with_tables(page.read_text(encoding="utf-8")), encoding="utf-8")
