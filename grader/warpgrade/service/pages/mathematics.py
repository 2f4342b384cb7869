"""LaTeX in a lesson, as MathML, which a browser lays out with no script."""

import html
from typing import Any
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

_UNSAFE_ATTRIBUTES = ("href", "style", "class")


def render_mathematics(latex: str, options: dict[str, Any]) -> str:
    """A formula that cannot be read is shown as it was typed."""
    try:
        tree = convert_to_element(latex, display="block" if options["display_mode"] else "inline")
    except Exception:  # The library's errors have no common base, and include `StopIteration`.
        return Markup("<code>{}</code>").format(latex)
    # The library's own `convert` unescapes its whole output, so `\text{<b>}` would become markup.
    for element in tree.iter():
        element.text = element.text and html.unescape(element.text)
        for name in _UNSAFE_ATTRIBUTES:
            element.attrib.pop(name, None)
        # A browser leaves no space around a function's name, as in `n \log n`.
        if element.tag == "mi" and len(element.text or "") > 1:
            element.set("class", "word")
    return tostring(tree, encoding="unicode", short_empty_elements=False)
