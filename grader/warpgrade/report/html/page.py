"""The whole page: which parts a result has, and the template that lays them out."""

import functools

import jinja2

from warpgrade import text
from warpgrade.findings import WRONG_VALUE
from warpgrade.paths import bundled
from warpgrade.report.costs import counter_values, line_costs
from warpgrade.report.html.listing import listings
from warpgrade.report.html.roofline import roofline
from warpgrade.report.html.timeline import timeline
from warpgrade.report.html.warp import warp_pictures
from warpgrade.report.html.wrong_map import wrong_map
from warpgrade.report.traces import trace_rows
from warpgrade.report.wording import (
    explain_part,
    first_failure,
    hint_for,
    part_label,
    wrong_answers,
)
from warpgrade.result import Result, evidence_of
from warpgrade.text import printable


def html_report(result: Result) -> str:
    """The report as a page that needs no other file. It is ASCII, so any encoding can save it."""
    return render_page(result, framed=False)


def render_page(result: Result, *, framed: bool) -> str:
    """Render the page. With `framed`, it is meant for an iframe's `srcdoc`."""
    evidence = evidence_of(result)
    ledger, reference = evidence.ledger, evidence.reference_ledger
    everywhere = line_costs(ledger.launches if ledger else ())
    costs = {place: cost for place, cost in everywhere.items() if place.file in evidence.sources}
    template = environment().get_template("page.html")
    page = template.render(
        framed=framed,
        WRONG_VALUE=WRONG_VALUE,
        result=result,
        title=evidence.title or result.exercise,
        main=evidence.main,
        failure=first_failure(result),
        wrong_answers=wrong_answers(result),
        labels=[part_label(result, part) for part in result.parts],
        hint=hint_for(result),
        explanations=[explain_part(result, part) for part in result.parts],
        listings=listings(evidence.sources, evidence.main, result.findings, costs),
        profiled=ledger is not None,
        totals=counter_values(ledger.counters) if ledger else (),
        warps=warp_pictures(costs, evidence.sources),
        wrong_map=evidence.mismatch and wrong_map(evidence.mismatch),
        trace=evidence.trace,
        trace_rows=list(trace_rows(evidence.trace, evidence.sources)) if evidence.trace else [],
        roofline=ledger and roofline(ledger, reference, evidence.card),
        timeline=ledger and timeline(ledger, reference),
    )
    return page.encode("ascii", "xmlcharrefreplace").decode()


@functools.cache
def environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(bundled("templates") / "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_format_value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters = (text.counted, text.duration, text.figure, text.percent, text.size)
    environment.filters.update({function.__name__: function for function in filters})
    return environment


def _format_value(value: object) -> object:
    """Round a float or escape control characters. Jinja calls this on each value it prints."""
    if isinstance(value, float):
        return f"{value:.2f}".rstrip("0").rstrip(".")
    # A macro's output is a subclass of str, and must keep its type to stay markup.
    return printable(value) if type(value) is str else value
