"""JSON Schemas, for completion in editors, from the declarations that the reader itself uses."""

import dataclasses
import json
import types
import typing
from typing import Any, Literal

from warpgrade.exercise.keys import REQUIRED, ByteCount, Extent, Key, keys_of
from warpgrade.exercise.spec import Budget, Spec
from warpgrade.model.cards import card_names
from warpgrade.protocol.counters import COUNTERS

Schema = dict[str, Any]

# YAML 1.1 takes 1e-5 for text, and YAML 1.2 takes 1_000 and yes for text. All are read here.
_NUMBER = r"[+]?([0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?"
_SCALARS: dict[Any, Schema] = {
    str: {"type": "string", "minLength": 1},
    bool: {"enum": [True, False, "yes", "no", "on", "off"]},
    int: {"type": ["integer", "string"], "pattern": f"^{_NUMBER}$"},
    float: {"type": ["number", "string"], "pattern": f"^{_NUMBER}$"},
    ByteCount: {"type": ["integer", "string"], "pattern": f"^{_NUMBER} *([kKmMgG]i?)?[bB]?$"},
    Extent: {"type": ["integer", "string"]},
    types.NoneType: {"type": "null"},
}


def schema_text(section: Any) -> str:
    """It checks each key alone. Only Warpgrade checks that they agree."""
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", **_section(section)}
    return json.dumps(schema, indent=2) + "\n"


def choices_for(section: Any, name: str) -> list[str] | None:
    """For the keys whose values come from tables elsewhere."""
    known = {(Spec, "card"): card_names(), (Budget, "counter"): COUNTERS}
    return list(known[section, name]) if (section, name) in known else None


def _section(section: Any) -> Schema:
    keys = keys_of(section).values()
    return {
        "type": "object",
        "properties": {key.name: _key(section, key) for key in keys},
        "required": [key.name for key in keys if key.default is REQUIRED],
        "additionalProperties": False,
    }


def _key(section: Any, key: Key) -> Schema:
    choices = choices_for(section, key.name)
    value = {"enum": choices} if choices else _value(key.annotation, key.minimum)
    has_default = isinstance(key.default, int | float | str) and key.default != ""
    return {"description": key.description, **value} | (
        {"default": key.default} if has_default else {}
    )


def _value(annotation: Any, minimum: float | None) -> Schema:
    origin, options = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (types.UnionType, typing.Union):
        return {"anyOf": [_value(option, minimum) for option in options]}
    if dataclasses.is_dataclass(annotation):
        return _section(annotation)
    if origin is dict:
        return {"type": "object", "additionalProperties": _value(options[1], minimum)}
    if origin is tuple:
        return {"type": "array", "items": _value(options[0], None)}
    if origin is Literal:
        return {"enum": list(options)}
    bounded = minimum is not None and annotation is not types.NoneType
    return _SCALARS[annotation] | ({"minimum": minimum} if bounded else {})
