"""The Jinja2 environment of every page."""

from typing import Any

import jinja2
from django.contrib.messages import get_messages
from django.templatetags.static import static
from django.urls import reverse


def environment(**options: Any) -> jinja2.Environment:
    options |= {"undefined": jinja2.StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    made = jinja2.Environment(**options)
    made.globals.update(static=static, url=_url, get_messages=get_messages)
    return made


def _url(name: str, *arguments: object) -> str:
    return reverse(name, args=arguments)
