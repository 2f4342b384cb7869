"""The checks can fail: real functions, commands and schemas, before and after a change."""

import dataclasses
import json
from typing import Annotated, Literal

import pytest
import typer

from tests.released import describe
from tests.released.breaks import breaks, lost


def changed(template, old, new, describe_text):
    assert old in template
    return breaks(describe_text(template), describe_text(template.replace(old, new)))


def defined(source):
    names = {"Annotated": Annotated, "Literal": Literal, "typer": typer, "dataclasses": dataclasses}
    exec(source, names)
    return names["subject"]


PYTHON = """
@dataclasses.dataclass
class Speed:
    ratio: float

def subject(path: str, seed: int = 0, *, device: Literal["auto", "cuda"] = "auto") -> Speed: ...
"""


@pytest.mark.parametrize(
    "old, new, expected",
    [
        ("Speed", "Pace", []),
        ("ratio: float", "ratio: float\n    size: int", []),
        ("path: str", "path: str | None = None", []),
        ('"cuda"]', '"cuda", "virtual"]', []),
        ("*, ", "*, more: int = 1, ", []),
        ("*, ", "*, more: int, ", ["parameters > more: new, and required"]),
        ("seed: int = 0, ", "", ["parameters > seed: removed"]),
        ("seed", "salt", ["parameters > seed: removed"]),
        ("seed: int", "seed: str", ["parameters > seed > accepts: was ['int'], is ['str']"]),
        ("= 0", "= 1", ["parameters > seed > default: was '0', is '1'"]),
        ("seed: int = 0, *", "*, seed: int = 0", ["parameters > seed > position: removed"]),
        ("seed:", "more: int = 1, seed:", ["parameters > seed > position: was 1, is 2"]),
        (', "cuda"]', "]", ["parameters > device > values: was ['auto', 'cuda'], is ['auto']"]),
        ("ratio", "factor", ["returns > attributes > ratio: removed"]),
        ("-> Speed", "-> Speed | None", ["returns > gives: was ['object'], is ['None', 'object']"]),
    ],
)
def test_python(old, new, expected):
    assert changed(PYTHON, old, new, lambda text: describe.signature(defined(text))) == expected


COMMAND = """
def subject(
    file: str,
    strict: Annotated[bool, typer.Option("--strict")] = False,
    jobs: Annotated[int, typer.Option(min=1)] = 4,
    form: Literal["text", "json"] = "text",
): ...
"""


@pytest.mark.parametrize(
    "old, new, expected",
    [
        ("file", "path", []),
        ("min=1", "min=0", []),
        ("file: str,", "file: str, more: int = 1,", []),
        ("file: str,", "file: str, more: str,", ["arguments > 2: new, and required"]),
        ('"--strict"', '"--picky"', ["options > --strict: removed"]),
        ("= 4", "= 2", ["options > --jobs > default: was '4', is '2'"]),
        ("min=1", "min=2", ["options > --jobs > minimum: was 1, is 2"]),
        ("min=1", "min=1, max=8", ["options > --jobs > maximum: newly demanded"]),
        (', "json"', "", ["options > --form > values: was ['json', 'text'], is ['text']"]),
    ],
)
def test_a_command(old, new, expected):
    def described(text):
        app = typer.Typer()
        app.command()(defined(text))
        return describe.command(typer.main.get_command(app))

    assert changed(COMMAND, old, new, described) == expected


@pytest.mark.parametrize(
    "old, new, expected",
    [
        ("70", "62.5", []),
        ('"score"', '"required": true, "minimum": 1, "score"', []),
        ('"score"', '"points"', ["fields > score: removed"]),
        ("70", '"70"', ["fields > score > gives: was ['number'], is ['string']"]),
        ('{"line": 4}', "{}", ["fields > all > items > fields > line > always: removed"]),
    ],
)
def test_json(old, new, expected):
    text = '{"score": 70, "all": [{"line": 3}, {"line": 4}]}'
    assert changed(text, old, new, lambda text: describe.shape(json.loads(text))) == expected


OPENAPI = """{
"paths": {"/tokens": {"post": {
  "operationId": "create",
  "requestBody": {"content": {"json": {"schema": {"$ref": "#/components/schemas/New"}}}},
  "responses": {"201": {"content": {"json": {"schema": {"$ref": "#/components/schemas/Made"}}}}}
}}},
"components": {"schemas": {
  "New": {"properties": {"name": {"type": "string", "maxLength": 9}, "role": {"enum": ["a", "b"]}},
          "required": ["name"]},
  "Made": {"properties": {"id": {"type": "integer"}}, "required": ["id"]}
}}}"""


@pytest.mark.parametrize(
    "old, new, expected",
    [
        ("Made", "Issued", []),
        ('["name"]', "[]", []),
        ("9", "10", []),
        ('"role"', '"label": {}, "role"', []),
        ("/tokens", "/keys", ["POST /tokens: removed"]),
        ("201", "200", ["201: removed"]),
        ("9", "8", ["maxLength: was 9, is 8"]),
        ('["name"]', '["name", "role"]', ["required: newly demanded"]),
        (
            '}},\n          "required": [',
            '}, "x": {}}, "required": ["x", ',
            ["x: new, and required"],
        ),
        ('["id"]', "[]", ["always: removed"]),
        ('"integer"', '["integer", "null"]', ["gives: was ['integer'], is ['integer', 'null']"]),
        (
            '"operationId"',
            '"parameters": [{"in": "query", "name": "x", "required": true, "schema": {}}], '
            '"operationId"',
            ["query x: new, and required"],
        ),
    ],
)
def test_openapi(old, new, expected):
    found = changed(OPENAPI, old, new, lambda text: describe.openapi(json.loads(text)))
    assert [line.rpartition(" > ")[2] for line in found] == expected


def test_an_edited_migration():
    assert breaks({"0001.py": ["aa"]}, {"0001.py": ["aa", "bb"], "0002.py": ["cc"]}) == []
    assert breaks({"0001.py": ["aa"]}, {"0001.py": ["ab"]}) == ["0001.py: was ['aa'], is ['ab']"]


@pytest.mark.parametrize(
    "today, expected",
    [
        ([{"score": 70, "fault": None, "added": 1}], []),
        ([{"score": 60, "fault": None}], ["0 > score: was 70, is 60"]),
        ([{"score": 70}], ["0 > fault: was None, is '(missing)'"]),
        ([], [": was [{'score': 70, 'fault': None}], is []"]),
    ],
)
def test_stored_values(today, expected):
    assert lost([{"score": 70, "fault": None}], today) == expected
