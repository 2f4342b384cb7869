import json
import re

import jsonschema
import pytest
import yaml

from tests.authoring.generated import DOCS, generated
from warpgrade.authoring.scaffold import write_scaffold
from warpgrade.paths import bundled


def validator(name):
    schema = json.loads(generated()[DOCS / f"schemas/{name}.json"])
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


def test_the_committed_copies_are_current():
    stale = [path.name for path, text in generated().items() if path.read_text() != text]
    assert stale == [], "run python -m tests.authoring.generated"


@pytest.mark.parametrize("name", ["exercise", "course", "harmless"])
def test_the_schema_accepts_every_bundled_file(name, tmp_path):
    for language in ("numba", "cuda", "triton"):
        write_scaffold(tmp_path / language, language)
    folders, schema = (bundled("exercises"), bundled("solutions"), tmp_path), validator(name)
    paths = [path for folder in folders for path in folder.rglob(f"{name}.yaml")]
    assert paths or name == "harmless"
    for path in paths:
        assert [it.message for it in schema.iter_errors(yaml.safe_load(path.read_text()))] == [], (
            path
        )


@pytest.mark.parametrize("page, name", [("courses", "course"), ("verify", "harmless")])
def test_the_schema_accepts_the_manuals_example(page, name):
    (example,) = re.findall(
        r"```yaml\n(.*?)```", (DOCS / f"authors/{page}.md").read_text(), re.DOTALL
    )
    validator(name).validate(yaml.safe_load(example))


@pytest.mark.parametrize(
    "old, new",
    [
        ("title:", "titel:"),
        ("float32", "float"),
        ("points: 60", "points: -1"),
        ("points: 60", "points: many"),
        ("hints:", "budgets: [{counter: lunches, max: 1, points: 1}]\nhints:"),
    ],
)
def test_the_scaffolds_own_schema_marks_a_mistake(scale, old, new):
    text = (scale / "exercise.yaml").read_text()
    schema = json.loads((scale / text.split("\n")[0].partition("$schema=")[2]).read_text())
    jsonschema.validate(yaml.safe_load(text), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(text.replace(old, new)), schema)
