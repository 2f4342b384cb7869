"""A lesson in one language. A line such as `<!-- cuda triton -->` starts a passage for those two.

The passage lasts until the next such line. `<!-- all -->` goes back to text for everyone.
"""

import re

from warpgrade.languages import DEFAULT, LANGUAGES

WORK_STEM = "mine"
_EVERYONE = "all"
_NAME = "|".join([_EVERYONE, *LANGUAGES])
_MARK = re.compile(rf"^<!-- *((?:(?:{_NAME})[ ,]*)+)--> *(?:\n|\Z)", re.MULTILINE)


def lesson_in(language: str | None, text: str) -> str:
    """A language that the lesson has no passage for gets those of the first that it names."""
    first, *rest = _MARK.split(text)
    passages = [
        (re.findall(_NAME, it), words) for it, words in zip(rest[::2], rest[1::2], strict=True)
    ]
    named = [name for names, _ in passages for name in names if name != _EVERYONE]
    shown = {_EVERYONE, language if language in named else next(iter(named), None)}
    lesson = first + "".join(words for names, words in passages if shown.intersection(names))
    suffix = LANGUAGES[language].suffix if language else DEFAULT.suffix
    return lesson.replace(WORK_STEM + DEFAULT.suffix, WORK_STEM + suffix)
