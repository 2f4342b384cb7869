"""Turns lessons and templates into HTML: Markdown with code, formulas and pictures; Jinja2."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import jinja2
from django.contrib.messages import get_messages
from django.http import HttpResponse
from django.templatetags.static import static
from django.urls import reverse
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape
from mdit_py_plugins.dollarmath import dollarmath_plugin

from warpgrade import text
from warpgrade.exercise.catalogue import PICTURE_TYPES, Exercise
from warpgrade.exercise.lessons import lesson_in
from warpgrade.files import text_of
from warpgrade.languages import LANGUAGES
from warpgrade.report.html.listing import highlight
from warpgrade.service.core.disclosure import REPORT_POLICY
from warpgrade.service.pages.mathematics import render_mathematics

_ADDRESSES = {"image": "src", "link_open": "href"}
_FILE_FOR_LANGUAGE = {"python": "a.py", "py": "a.py", "cuda": "a.cu", "cpp": "a.cu", "c": "a.cu"}
_COMMAND = re.compile(r"(\$ +)?(uv run +)?warpgrade .*")
_STARTED_FILE = re.compile(
    r"(?P<verb>\w +)?`mine\.\w+`,\s+which\s+`warpgrade start`\s+writes,?", re.ASCII
)


@dataclass(frozen=True)
class Lesson:
    html: Markup
    figures: dict[str, Path]
    """The images that the lesson shows and the harness's files that it links to, by path."""


def lesson_of(exercise: Exercise, language: str | None = None) -> Lesson:
    """Render the lesson without its title, since the page has its own, and without commands."""
    parser = MarkdownIt("commonmark", {"html": False, "highlight": _highlight_code})
    parser.enable(["table", "strikethrough"])
    # With these two off, the dollars in "from $5 to $10" are not a formula.
    prices = {"allow_space": False, "allow_digits": False}
    parser.use(
        dollarmath_plugin,
        renderer=render_mathematics,
        double_inline=True,
        allow_labels=False,
        **prices,
    )
    markdown = _STARTED_FILE.sub(_name_the_editor, lesson_in(language, text_of(exercise.lesson)))
    tokens = [token for token in parser.parse(markdown) if not _is_for_a_terminal(token)]
    if tokens and tokens[0].tag == "h1":
        tokens = tokens[3:]
    figures: dict[str, Path] = {}
    for token in tokens:
        if token.type == "fence" and token.info.strip() == "math":
            token.type = "math_block"
        # The Content-Security-Policy allows no style attribute, so alignment becomes a class.
        if style := token.attrs.pop("style", None):
            token.attrSet("class", str(style).removeprefix("text-align:"))
        for child in token.children or ():
            if child.type in _ADDRESSES:
                figures |= _link_figure(child, exercise)
    return Lesson(Markup(parser.renderer.render(tokens, parser.options, {})), figures)


def find_figure(exercise: Exercise, name: str) -> Path | None:
    """One of the `figures` of the lesson in any language."""
    found = (lesson_of(exercise, language).figures.get(name) for language in LANGUAGES)
    return next(filter(None, found), None)


def _name_the_editor(match: re.Match[str]) -> str:
    return f"{match['verb']}the code in the editor" if match["verb"] else "The code in the editor"


def _is_for_a_terminal(token: Token) -> bool:
    """Whether it is a block of nothing but `warpgrade` commands."""
    lines = filter(None, map(str.strip, token.content.splitlines()))
    return token.type in ("fence", "code_block") and all(map(_COMMAND.fullmatch, lines))


def figure_response(path: Path) -> HttpResponse:
    """One of a lesson's `figures`. An SVG may hold a script, so it is served as a report is."""
    kind = PICTURE_TYPES.get(path.suffix.lower(), "text/plain; charset=utf-8")
    return HttpResponse(path.read_bytes(), kind, headers={"Content-Security-Policy": REPORT_POLICY})


def _link_figure(token: Token, exercise: Exercise) -> dict[str, Path]:
    """Point an image or a link at the figure route, if it is to a file that students may see."""
    attribute, folder = _ADDRESSES[token.type], exercise.folder
    address = urlsplit(str(token.attrs[attribute]))
    if address.scheme or address.netloc:
        return {}
    path = (folder / unquote(address.path)).resolve()
    is_public = exercise.is_picture(path) or path in exercise.harness_files
    if not (path.is_relative_to(folder) and is_public and path.is_file()):
        return {}
    token.attrSet(attribute, f"figures/{address.path}")
    return {path.relative_to(folder).as_posix(): path}


def _highlight_code(code: str, language: str, _attributes: str) -> str:
    if language not in _FILE_FOR_LANGUAGE:
        return ""
    span = Markup('<span class="{}">{}</span>')
    return "\n".join(
        "".join(
            span.format(each.style, each.text) if each.style else escape(each.text) for each in row
        )
        for row in highlight(_FILE_FOR_LANGUAGE[language], code.splitlines())
    )


def environment(**options: Any) -> jinja2.Environment:
    options |= {"undefined": jinja2.StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    made = jinja2.Environment(**options)
    made.globals.update(static=static, url=_url, get_messages=get_messages)
    filters = (text.counted, text.duration, text.figure, text.percent)
    made.filters.update({function.__name__: function for function in filters})
    return made


def _url(name: str, *arguments: object) -> str:
    return reverse(name, args=arguments)
