"""Writes a new exercise: a small working one, with a JSON Schema for completion in editors."""

import dataclasses
import json
import re
import types
import typing
from pathlib import Path
from typing import Any, Literal

import jinja2

from warpgrade.authoring.drafts import draft_for
from warpgrade.errors import UsageError
from warpgrade.exercise.keys import REQUIRED, ByteCount, Extent, Formula, Key, keys_of
from warpgrade.exercise.spec import Budget, Spec
from warpgrade.languages import DEFAULT, LANGUAGES, SUFFIXES
from warpgrade.model.cards import card_names
from warpgrade.paths import bundled
from warpgrade.protocol.counters import COUNTERS

SCHEMA_FILE = ".schema.json"
_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
Schema = dict[str, Any]

# YAML 1.1 reads 1e-5 as text, and YAML 1.2 reads 1_000 and yes as text. Warpgrade accepts all.
_NUMBER = r"[+]?([0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?"
_SCALARS: dict[Any, Schema] = {
    str: {"type": "string", "minLength": 1},
    bool: {"enum": [True, False, "yes", "no", "on", "off"]},
    int: {"type": ["integer", "string"], "pattern": f"^{_NUMBER}$"},
    float: {"type": ["number", "string"], "pattern": f"^{_NUMBER}$"},
    ByteCount: {"type": ["integer", "string"], "pattern": f"^{_NUMBER} *([kKmMgG]i?)?[bB]?$"},
    Extent: {"type": ["integer", "string"]},
    Formula: {"type": "string"},
    types.NoneType: {"type": "null"},
}


def write_scaffold(folder: Path, language: str = DEFAULT.name) -> None:
    """The folder's name is the exercise's id. `language` is that of the starter and solutions."""
    if not _ID.fullmatch(folder.name):
        raise UsageError(
            f'"{folder.name}" cannot be an id. Use up to 64 letters, digits and hyphens, '
            "such as scale-vector."
        )
    templates = bundled("templates") / "exercise"
    values = {"id": folder.name, "language": language, "suffix": LANGUAGES[language].suffix}
    with draft_for(folder) as draft:
        for root, pattern in ((templates, "*"), (templates / language, "**/*")):
            for template in root.glob(pattern):
                if template.suffix in (*SUFFIXES, ".md", ".yaml"):
                    path = draft / template.relative_to(root)
                    path.parent.mkdir(exist_ok=True)
                    path.write_text(render(template, **values), "utf-8")
        (draft / SCHEMA_FILE).write_text(schema_text(Spec), "utf-8")


def render(template: Path, **values: str) -> str:
    text = template.read_text("utf-8")
    page: jinja2.Template = jinja2.Template(text, keep_trailing_newline=True)
    return page.render(values)


def schema_text(section: Any) -> str:
    """The JSON Schema of a YAML file, from the dataclass that Warpgrade reads it into.

    The schema checks each key alone. Only Warpgrade checks that keys agree with each other.
    """
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", **_section(section)}
    return json.dumps(schema, indent=2) + "\n"


def choices_for(section: Any, name: str) -> list[str] | None:
    """The allowed values of a key that takes them from a table, such as the card profiles."""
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
    default = {"default": key.default} if has_default else {}
    return {"description": key.description, **value, **default}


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
