"""A result as JUnit XML, which CI systems show as a list of tests."""

from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from warpgrade.findings import Finding
from warpgrade.report.wording import explain_part, not_replayed
from warpgrade.result import Result, by_entry
from warpgrade.text import printable


def junit_report(result: Result) -> str:
    """The result as one test suite, which has a failure or an error unless it is full marks."""
    cases = [case for _, own in by_entry(result) for case in _cases(own)]
    counts = {"tests": str(len(cases))}
    for name, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        counts[name] = str(sum(case.find(tag) is not None for case in cases))
    root = Element("testsuites", counts, name="warpgrade")
    suite = SubElement(root, "testsuite", counts, name=printable(result.exercise))
    suite.append(_properties(result))
    suite.extend(cases)
    advice = [_located(finding) for finding in result.findings if finding.severity == "advice"]
    advice += filter(None, [not_replayed(result)])
    SubElement(suite, "system-out").text = printable(result.printed)
    SubElement(suite, "system-err").text = printable("\n\n".join(advice))
    ElementTree.indent(root)
    # ASCII with character references, so that the output's locale does not matter.
    return str(ElementTree.tostring(root, "us-ascii", xml_declaration=True), "ascii")


def _properties(result: Result) -> Element:
    facts = {
        "status": result.status,
        "score": None if result.score is None else f"{result.score:g}",
        "max_score": f"{result.max_score:g}",
        "seed": result.seed,
        "device": result.device.kind,
        "sandbox": result.sandbox,
        "checks_skipped": ", ".join(result.checks_skipped) or None,
    }
    properties = Element("properties")
    for name, value in facts.items():
        if value is not None:
            SubElement(properties, "property", name=name, value=str(value))
    return properties


def _cases(result: Result) -> Iterator[Element]:
    def case(group: str, name: str, outcome: str | None, message: str) -> Element:
        entry = result.parts[0].entry if result.parts else ""
        path = ".".join(filter(None, (result.exercise, entry, group)))
        element = Element("testcase", classname=printable(path), name=printable(name))
        if outcome:
            text = printable(message)
            SubElement(element, outcome, message=text.partition("\n")[0]).text = text
        return element

    if result.status == "error":
        yield case("grader", "grading", "error", result.error or "")
        return
    errors = [finding for finding in result.findings if finding.severity == "error"]
    # A file that does not load, or a broken rule, fails no test in particular.
    if errors and all(test.passed or test.skipped for test in result.tests):
        yield case("correctness", "submission", "failure", "\n\n".join(map(_located, errors)))
    for test in result.tests:
        outcome = "skipped" if test.skipped else None if test.passed else "failure"
        yield case("correctness", test.name, outcome, test.message)
    for part in result.parts:
        if part.name != "correctness":
            missed = "failure" if result.correct else "skipped"
            outcome = None if result.correct and part.score == part.max_score else missed
            yield case(part.name, part.name, outcome, explain_part(result, part))


def _located(finding: Finding) -> str:
    place = f" at {finding.file}:{finding.line}" if finding.line else ""
    return f"{finding.kind}{place}: {finding.message}"
