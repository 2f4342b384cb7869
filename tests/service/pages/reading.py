"""Reading a response as a browser would show it."""

import csv
import html
import io
import re


def editor(answer):
    return html.unescape(re.search(r"<textarea[^>]*>\n(.*?)</textarea>", answer.text, re.S)[1])


def words(answer):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", answer.text)).split())


def table(answer):
    return list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"))))
