"""PrairieLearn: a question with an external grader, the grader's image, and `results.json`."""

import json
import shutil
import uuid
from pathlib import Path
from urllib.parse import quote

from warpgrade.errors import ExerciseError
from warpgrade.exercise.catalogue import Exercise
from warpgrade.exercise.signature import cpp_parameters, cpp_signature
from warpgrade.exercise.starters import why_none_is_made
from warpgrade.export import interface
from warpgrade.export.feedback import report_text, rows_of
from warpgrade.result import Result

_QUESTIONS = uuid.UUID("6f1d0c5e-8a43-4b7e-9d21-37c5b0e4a9f2")
"""The namespace of questions' UUIDs. They are stable, so a new export keeps students' history."""


def report(result: Result) -> str:
    """`results.json`. Nothing is escaped here, since PrairieLearn escapes each text itself."""
    if result.score is None:
        return json.dumps({"gradable": False, "format_errors": [report_text(result)]}, indent=2)
    tests = [
        {"name": row.name, "points": row.score, "max_points": row.max_score, "output": row.text}
        for row in rows_of(result)
    ]
    share = result.score / result.max_score if result.max_score else float(result.correct)
    results = {"gradable": True, "score": share, "output": report_text(result), "tests": tests}
    return json.dumps(results, indent=2)


def _lay_out(parts: interface.BundleParts, folder: Path) -> None:
    exercise = parts.exercise
    for path in (exercise.lesson, exercise.starter):
        if not path.is_file():
            raise ExerciseError(f"{path}: this file is missing, and the question needs it.")
    interface.write_image_folder(parts.installer, folder / "image", base="ubuntu:24.04")
    question = folder / "questions" / exercise.id
    shutil.copytree(parts.task, question / "tests")
    shutil.copyfile(exercise.starter, question / exercise.starter.name)
    lesson = _lesson(exercise, question / "clientFilesQuestion")
    parameters = None if why_none_is_made(exercise.spec) else cpp_parameters(exercise.spec)
    interface.write_template(
        "prairielearn/question.html",
        question / "question.html",
        lesson=lesson,
        suffix=exercise.starter.suffix,
        cpp_signature=parameters and cpp_signature(parameters),
    )
    info = {
        "uuid": str(uuid.uuid5(_QUESTIONS, exercise.id)),
        "title": exercise.spec.title,
        "topic": "GPU programming",
        "type": "v3",
        "singleVariant": True,
        "showCorrectAnswer": False,
        "gradingMethod": "External",
        "externalGradingOptions": {
            "image": parts.image,
            "entrypoint": f"{interface.HOME}/run prairielearn /grade/tests /grade",
            "timeout": parts.seconds,
            "enableNetworking": parts.forwards,
        },
    }
    (question / "info.json").write_text(json.dumps(info, indent=2) + "\n")


def _lesson(exercise: Exercise, client_files: Path) -> str:
    """The lesson as HTML that Mustache leaves alone. Linked files are copied to `client_files`."""
    from markdown_it import MarkdownIt

    from warpgrade.authoring.pack import public_files
    from warpgrade.exercise.lessons import lesson_in
    from warpgrade.files import decode_text
    from warpgrade.judge.offered import starters_of

    markdown = MarkdownIt("commonmark").enable("table")
    lesson = lesson_in(next(iter(starters_of(exercise))), decode_text(exercise.lesson.read_bytes()))
    page: str = markdown.render(lesson).replace("{", "&#123;")
    for path in public_files(exercise) if exercise.sample_tests.is_file() else ():
        name = path.relative_to(exercise.folder)
        link = quote(name.as_posix())
        served = '="{{options.client_files_question_url}}/' + link + '"'
        linked = page.replace(f'="{link}"', served).replace(f'="./{link}"', served)
        if linked != page:
            (client_files / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, client_files / name)
        page = linked
    return page


def _deliver(top: Path, result: Result) -> int:
    interface.write_result(top / "results/results.json", report(result))
    # With any other status, PrairieLearn would not read why there is no score.
    return 0


PLATFORM = interface.Platform(
    name="prairielearn",
    title="PrairieLearn",
    default_limits=interface.DefaultLimits(seconds=30, cpus=0.9, memory_mib=2048),
    lay_out=_lay_out,
    collect=lambda top: interface.Handin(top / "student"),
    deliver=_deliver,
    shares_image=True,
    longest_seconds=600,
)
