"""JSON Schema for scenario files as people write them, derived from the models that load them."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from aiesim.device.catalog import load_device
from aiesim.scenario.checks.settings import TIMING_NAMES
from aiesim.scenario.interleave import Interleave, Requirement
from aiesim.scenario.model import GRAPH_SECTIONS, Scenario

Schema = dict[str, Any]
_SUBSTITUTION = {"type": "string", "pattern": r"\$", "description": "Worked out from $name or $(expression)."}


class _File(Scenario):
    interleave: Interleave | None = None
    """The short form of the θ-fold, which stands in place of the graph."""


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def tagged_union_schema(self, schema: Any) -> Schema:
        """A partial pattern may fit several spellings."""
        return {"anyOf": super().tagged_union_schema(schema)["oneOf"]}


def schema(overlay: bool = False) -> Schema:
    """JSON Schema for a scenario. For an `overlay`, entries may be partial or null, and mappings may change lists."""
    root = _File.model_json_schema(schema_generator=_Generator)
    definitions, keys = root["$defs"], root["properties"]
    definitions["Interleave"]["required"] = list(Requirement.model_fields)  # `aiesim plan` fills in the rest
    traversal = definitions["Traversal"]
    traversal["properties"]["order"] = {**traversal["properties"]["dimension"], "description": "The same as dimension."}
    traversal["required"].remove("dimension")
    for access in (definitions["Connection"]["properties"][key] for key in ("read", "write")):
        listed = {key: access.pop(key) for key in ("type", "items", "maxItems")}
        access["anyOf"] = [listed, *listed["items"]["anyOf"]]
    keys["timing"] |= {"properties": _timing(keys["timing"]["additionalProperties"]), "additionalProperties": False}
    repeat = {"type": "array", "items": _ref("Repeat"), "description": "Blocks written out for each value of an index."}
    counts: Schema = {"type": "object", "additionalProperties": {"type": "integer", "minimum": 0}, "minProperties": 1}
    counts["description"] = "Each index with its count, such as {i: $lanes}. Indices run from 0."
    keys["repeat"] = repeat
    definitions["Repeat"] = {
        "type": "object",
        "properties": {"for": counts} | {key: keys[key] for key in (*GRAPH_SECTIONS, "repeat")},
        "required": ["for"],
        "additionalProperties": False,
    }
    root = _as_written(root, overlay)
    root["$defs"] = {name: _as_written(each, overlay) for name, each in definitions.items()}
    root["$defs"]["Substitution"] = _SUBSTITUTION
    params = {"type": "object", "description": "Values for $name and $(expression), in any key or value."}
    root["properties"]["params"] = params
    title = "aiesim overlay" if overlay else "aiesim scenario"
    return {"$schema": _Generator.schema_dialect} | root | {"title": title, "description": Scenario.__doc__}


def _ref(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def _timing(value: Schema) -> Schema:
    facts = load_device().facts
    return {name: value | {"description": facts[f"timing.{name}"].source} for name in TIMING_NAMES}


def _as_written(schema: Schema, overlay: bool) -> Schema:
    """A copy in which every value inside may also be a substitution."""
    loose = {key: value for key, value in schema.items() if not (overlay and key == "required")}
    if "properties" in schema:
        loose["properties"] = {key: _value(each, overlay) for key, each in schema["properties"].items()}
        loose["patternProperties"] = {r"\$": True}
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            loose[key] = _value(schema[key], overlay)
    if "prefixItems" in schema:
        loose["prefixItems"] = [_value(each, overlay) for each in schema["prefixItems"]]
    if "anyOf" in schema:
        loose["anyOf"] = [_as_written(each, overlay) for each in schema["anyOf"]]
    if overlay and schema.get("type") == "array":
        item = loose.get("items") or loose["prefixItems"][0]
        loose |= {"type": ["array", "object"], "additionalProperties": item}
        if "Connection" not in str(item):
            loose["propertyNames"] = {"pattern": r"^[0-9*]+$|\$"}
    return loose


def _value(schema: Schema, overlay: bool) -> Schema:
    loose = _as_written(schema, overlay)
    notes = {key: loose.pop(key) for key in ("description", "default", "examples") if key in loose}
    choices = loose["anyOf"] if list(loose) == ["anyOf"] else [loose]
    null = [{"type": "null"}] if (overlay or "default" in notes) and {"type": "null"} not in choices else []
    return notes | {"anyOf": [*choices, _ref("Substitution"), *null]}
