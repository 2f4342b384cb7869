"""Writes the files that come from the declarations of the keys.

python -m tests.authoring.generated
"""

import dataclasses
import re
import types
import typing
from pathlib import Path

from warpgrade.authoring.scaffold import choices_for, schema_text
from warpgrade.authoring.verify.harmless import Harmless
from warpgrade.exercise.course import CourseFile
from warpgrade.exercise.document import SCALAR_TYPES
from warpgrade.exercise.keys import REQUIRED, keys_of
from warpgrade.exercise.spec import Spec

DOCS = Path(__file__).parents[2] / "docs"
FILES = {"exercise": Spec, "course": CourseFile, "harmless": Harmless}
INTRODUCTION = """\
<!-- Written by `python -m tests.authoring.generated`. Edit the keys' declarations instead. -->
# Keys

Every key of a spec, a course file and `harmless.yaml`. [Exercises](exercises.md) explains how they
work together. Numbers may be written `1e-5` or `1_000`. A mistake is reported with its line, and
is exit 2.

The same declarations give the JSON Schemas in [`schemas/`](../schemas). For completion in an editor
that has the YAML language server, begin a file with `# yaml-language-server: $schema=PATH`.
`warpgrade new` does so, with a copy of the schema in the exercise's folder.
"""


def generated():
    """Each file's text, by its path."""
    page = [INTRODUCTION]
    for name, section in FILES.items():
        page += [f"## `{name}.yaml`\n", *tables(section, "")]
    schemas = {DOCS / f"schemas/{name}.json": schema_text(it) for name, it in FILES.items()}
    return {DOCS / "authors/keys.md": "\n".join(page), **schemas}


def tables(section, path):
    keys = sorted(keys_of(section).values(), key=lambda key: key.name != "format")
    heading = f"### `{path}`\n\n" if path else ""
    rows = "".join(
        f"| `{key.name}` | {value_of(section, key)} | {default_of(key)} | {key.description} |\n"
        for key in keys
    )
    yield f"{heading}| Key | Value | Default | Meaning |\n|---|---|---|---|\n{rows}"
    for key in keys:
        for suffix, inner in list(sections_in(key.annotation, ""))[:1]:
            name = f"{path}.{key.name}{suffix}".lstrip(".")
            if issubclass(section, inner):
                names = ", ".join(f"`{each}`" for each in keys_of(inner))
                yield f"### `{name}`\n\nThe same as at the top: {names}.\n"
            else:
                yield from tables(inner, name)


def sections_in(annotation, suffix):
    if dataclasses.is_dataclass(annotation):
        yield suffix, annotation
    suffix += {dict: ".NAME", tuple: "[]"}.get(typing.get_origin(annotation), "")
    for inner in typing.get_args(annotation):
        yield from sections_in(inner, suffix)


def value_of(section, key):
    if key.name == "counter":
        return "a [counter](counters.md)"
    choices = choices_for(section, key.name)
    words = spell(typing.Literal[*choices] if choices else key.annotation)
    return words if key.minimum is None else f"{words}; {key.minimum:g} or more"


def spell(annotation):
    origin, options = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (types.UnionType, typing.Union):
        return ", or ".join(spell(it) for it in options if it is not types.NoneType)
    if origin is typing.Literal:
        return ", ".join(f"`{it}`" for it in options)
    if origin is tuple:
        return f"a list, each: {spell(options[0])}"
    if origin is dict:
        return f"names, each with: {spell(options[1])}"
    if dataclasses.is_dataclass(annotation):
        return "keys (below)"
    return re.sub(
        r"\+ - \* /[/ *]*(?<! )", r"`\g<0>`", SCALAR_TYPES[annotation].expected
    ).removeprefix("some ")


def default_of(key):
    if key.default is REQUIRED:
        return "required"
    if key.default in (None, (), "", {}) or dataclasses.is_dataclass(key.default):
        return "none"
    return f"{key.default:g}" if type(key.default) is float else str(key.default).lower()


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text)
