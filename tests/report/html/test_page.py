"""The page in Chromium, for real gradings of every kind."""

import functools
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import warpgrade
from tests.browser import chromium
from tests.report.html.results import with_everything
from warpgrade.exercise.catalogue import find_exercise
from warpgrade.paths import bundled
from warpgrade.result import evidence_of
from warpgrade.text import figure

HOSTILE = (
    "</style></title></svg></code>\"'><script>alert(1)</script><img src=x onerror=alert(1)>"
    "{{ 7*7 }}&amp;\u202e\x1b\ud800" + "W" * 120
)
SOLUTIONS = {
    "full marks": "vector-add/reference.py",
    "slow": "transpose/slow_naive.py",
    "wrong": "vector-add/wrong_rounds_down.py",
    "wrong value": "convolution/wrong_filter_transposed.py",
    "race": "transpose/wrong_no_barrier.py",
}
KINDS = [*SOLUTIONS, "compile error", "grader error", "everything"]

# The least WCAG contrast of any text against all that is painted behind it.
LEAST_CONTRAST = """() => {
  const parse = text => { const [r, g, b, a = 1] = text.match(/[\\d.]+/g).map(Number);
                          return {rgb: [r, g, b], a}; };
  const behind = node => { if (!node) return [255, 255, 255];
    const {rgb, a} = parse(getComputedStyle(node).backgroundColor);
    return behind(node.parentElement).map((under, i) => a * rgb[i] + (1 - a) * under); };
  const light = rgb => rgb.map(v => v / 255)
    .map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4)
    .reduce((sum, v, i) => sum + v * [0.2126, 0.7152, 0.0722][i], 0.05);
  return [...document.querySelectorAll("main *")]
    .filter(node => [...node.childNodes].some(child => child.nodeType == 3 && child.data.trim()))
    .map(node => { const style = getComputedStyle(node);
      const ink = parse(node instanceof SVGElement ? style.fill : style.color).rgb;
      const ratio = light(ink) / light(behind(node));
      return [Math.max(ratio, 1 / ratio), node.outerHTML.slice(0, 80)]; })
    .sort((a, b) => a[0] - b[0])[0];
}"""
OUTSIDE_THE_SCREEN = """() => [...document.querySelectorAll("main *")]
  .filter(node => { const box = node.getBoundingClientRect();
                    return box.left < 0 || box.right > document.documentElement.clientWidth; })
  .map(node => node.outerHTML.slice(0, 80))"""


def grade(exercise, file, sandbox="local"):
    return warpgrade.grade(exercise, file, device="virtual", sandbox=sandbox, seed=7)


@pytest.fixture(scope="module")
def result_of(tmp_path_factory):
    @functools.cache
    def make(kind):
        if kind == "everything":
            return with_everything(HOSTILE)
        if kind in SOLUTIONS:
            return grade(Path(SOLUTIONS[kind]).parent.name, bundled("solutions") / SOLUTIONS[kind])
        file = tmp_path_factory.mktemp("work") / "mine.py"
        file.write_text("import numba\n\ndef solve(a, b, out)\n    pass\n")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("DOCKER_HOST", f"unix://{file.parent}/absent.sock")
            return grade("vector-add", file, "docker" if kind == "grader error" else "local")

    return make


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report from a file, on a phone. It must ask for nothing else, and run nothing."""
    page = browser.new_page(viewport={"width": 360, "height": 740})
    file, events = tmp_path / "report.html", []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))

    def open_report(result):
        file.write_text(warpgrade.html_report(result), encoding="ascii")
        page.goto(file.as_uri())
        return page

    yield open_report
    page.close()
    assert set(events) == {file.as_uri()}


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    return page


def words(page, selector):
    return " ".join(page.inner_text(selector).split())


def sections(page):
    return set(page.eval_on_selector_all("section", "all => all.map(each => each.id)"))


@pytest.mark.parametrize("kind", KINDS)
def test_it_is_readable_on_a_phone_and_a_desk_in_light_and_dark(visit, result_of, kind):
    page = unfold(visit(result_of(kind)))
    for width in (360, 1280):
        page.set_viewport_size({"width": width, "height": 740})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(OUTSIDE_THE_SCREEN) == []
    backgrounds = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        ratio, where = page.evaluate(LEAST_CONTRAST)
        assert ratio >= 4.5, (scheme, where)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_a_slow_kernel_is_shown_where_and_why(visit, result_of):
    page = visit(result_of("slow"))
    assert {"source", "warps", "roofline", "timeline"} <= sections(page)
    assert "Correctness 50 / 50" in words(page, "#parts")
    assert "modelled" in words(page, "#parts li:last-child")
    line = page.locator(".costed", has_text="out[x, y] = a[y, x]")
    assert int(line.locator(".share").inner_text().rstrip("%")) > 50
    assert "global_sectors" not in line.inner_text()
    line.locator("summary").click()
    assert "global_sectors" in line.inner_text()
    assert "32 sectors where 4 would do" in words(page, "#warps")
    assert page.locator(".warp").first.locator(".sector").count() == 32
    for picture in ("#roofline", "#timeline"):
        assert "Modelled" in words(page, picture)
        assert "reference" in words(page, picture).lower()


def test_the_totals_include_counters_that_no_line_has(visit, result_of):
    result = result_of("slow")
    page, counters = unfold(visit(result)), evidence_of(result).ledger.counters
    for name in ("registers", "peak_device_bytes", "global_sectors"):
        value = page.locator("#counters dt", has_text=re.compile(f"^{name} ")).locator("+ dd")
        assert value.inner_text() == figure(counters[name])


def test_a_wrong_value_comes_with_its_threads_last_steps(visit, result_of):
    page = visit(result_of("wrong value"))
    assert "thread (0, 0) of block 0" in words(page, "#steps")
    actions = page.locator("#steps .action").all_inner_texts()
    assert actions[-1].startswith("store out[0, 0] = ")
    assert any(action.startswith("load tile[") for action in actions)
    assert "wrong-value" in words(page, "#next")


def test_nothing_of_the_reference_but_its_totals_is_in_the_page(result_of):
    result = result_of("slow")
    page, own = warpgrade.html_report(result), evidence_of(result).sources["slow_naive.py"]
    assert evidence_of(result).reference_ledger.launches[0].profile.lines
    assert "PADDED" in find_exercise("transpose").reference.read_text()
    for secret in ("reference.py", "PADDED", "syncthreads", "shared_wavefronts"):
        assert secret not in own
        assert secret not in page.replace(evidence_of(result).hints[0], "")


def test_full_marks_have_both_programs_on_the_roofline(visit, result_of):
    page = visit(result_of("full marks"))
    assert "100 / 100" in words(page, "header")
    assert "next" not in sections(page)
    assert page.locator("#roofline .point").count() == 2


def test_a_wrong_answer_has_its_map(visit, result_of):
    page = visit(result_of("wrong"))
    assert "out[768] was never written" in words(page, "#next")
    assert "768 right 232 never written" in words(page, "#wrong")
    assert not {"warps", "roofline", "timeline"} & sections(page)


@pytest.mark.parametrize("kind, name", [("race", "race"), ("compile error", "compile-error")])
def test_a_finding_stands_below_its_line(visit, result_of, kind, name):
    result = result_of(kind)
    page, finding = visit(result), result.findings[0]
    page.click("#next a")
    card = words(page, f"[data-line='{finding.line}'] ~ .finding:target")
    assert name in card
    assert " ".join(finding.message.split()) in card
    assert page.locator(".flagged").count() == len({finding.line, finding.other_line} - {None})


def test_a_fault_of_the_grader_shows_no_score(visit, result_of):
    page = visit(result_of("grader error"))
    assert words(page, "#score") == "No score"
    assert "no fault of the submission" in words(page, "main")
    assert "no Docker daemon" in words(page, "main")


def test_students_text_stays_text(visit, result_of):
    page = unfold(visit(result_of("everything")))
    assert page.locator("script, img, [onerror]").count() == 0
    shown = HOSTILE.replace("\u202e\x1b\ud800", r"\u202e\x1b\ud800")
    for place in ("h1", "#printed", "#tests", "#next", "[data-line='2']", "#warps", "#wrong"):
        assert shown in words(page, place)
    assert shown[:60] in words(page, "#timeline")
    assert shown in page.title()


def test_states_differ_in_texture_and_not_in_hue_alone(visit, result_of):
    page = visit(result_of("everything"))

    def is_patterned(selector):
        fill = page.eval_on_selector(selector, "node => getComputedStyle(node).fill")
        return fill.startswith("url") and page.locator(fill.split('"')[1]).count() == 1

    for plain, patterned in ((".wrong", ".unwritten"), (".used", ".waste"), (".launch", ".upload")):
        assert (is_patterned(plain), is_patterned(patterned)) == (False, True)


@pytest.mark.parametrize(
    ("solution", "advice"), [("wrong_rounds_down.py", ["next"]), ("reference.py", [])]
)
@pytest.mark.slow
def test_minimal_feedback_shows_nothing_of_the_hidden_inputs(visit, tmp_path, solution, advice):
    folder = shutil.copytree(find_exercise("vector-add").folder, tmp_path / "quiet")
    shutil.copytree(bundled("solutions") / "vector-add", folder / "solutions")
    with (folder / "exercise.yaml").open("a") as spec:
        spec.write("feedback: minimal\n")
    page = unfold(visit(grade(folder, folder / "solutions" / solution)))
    assert sections(page) == {"source", "tests", *advice}
    assert "Hidden test 1" in words(page, "#tests")
    assert page.locator(".costed").count() == 0
    assert "768" not in page.content()


def test_the_command_prints_the_page_alone_and_keeps_its_exit_code(tmp_path):
    (tmp_path / "mine.py").write_text("# caf\N{LATIN SMALL LETTER E WITH ACUTE}\nx = (\n")
    command = [sys.executable, "-m", "warpgrade", "grade", "vector-add", "mine.py"]
    done = subprocess.run([*command, "--format", "html"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 1
    assert done.stdout.startswith(b"<!DOCTYPE html>")
    assert done.stdout.endswith(b"</html>\n")
    assert b"caf&#233;" in done.stdout
