"""`%%warpgrade` in a real Jupyter kernel."""

import subprocess
import sys
from dataclasses import dataclass, field

import pytest
from jupyter_client.manager import KernelManager

from tests.browser import chromium
from warpgrade.paths import bundled
from warpgrade.practice.progress import ProgressFile

RIGHT = (bundled("solutions") / "vector-add/reference.py").read_text()
UNGUARDED = """\
%%warpgrade vector-add --device virtual --seed 7
from numba import cuda

@cuda.jit
def add(a, b, out):
    i = cuda.grid(1)
    out[i] = a[i] + b[i]  # "></iframe><script>alert(1)</script> {x}

def solve(a, b, out):
    add[(out.size + 255) // 256, 256](a, b, out)
"""


@dataclass
class Outputs:
    shown: dict = field(default_factory=dict)
    """What each display holds in the end."""
    printed: str = ""
    failed: bool = False

    def report(self, mime):
        (formats,) = self.shown.values()
        return formats[mime]


@pytest.fixture(autouse=True)
def data():
    """Replaces the folder's fixture: the kernel outlives each test, and keeps one progress file."""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebook")
    manager = KernelManager(transport="ipc", ip=str(folder / "kernel"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IPYTHONDIR", str(folder))
        patch.setenv("DOCKER_HOST", f"unix://{folder}/absent.sock")
        manager.start_kernel(cwd=folder)
    client = manager.client()

    def run_cell(cell):
        outputs = Outputs()

        def collect(message):
            kind, content = message["msg_type"], message["content"]
            assert kind != "error", content
            if kind in ("display_data", "update_display_data"):
                outputs.shown[content["transient"]["display_id"]] = content["data"]
            elif kind == "stream":
                outputs.printed += content["text"]

        reply = client.execute_interactive(
            cell, output_hook=collect, timeout=300, stop_on_error=False
        )
        outputs.failed = reply["content"]["status"] != "ok"
        return outputs

    try:
        client.start_channels()
        client.wait_for_ready(120)
        assert run_cell("%load_ext warpgrade") == Outputs()
        yield run_cell
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_a_right_cell_gets_full_marks_and_counts_as_progress(run):
    outputs = run(f"%%warpgrade vector-add --seed 7\n{RIGHT}")
    assert "Score: 100 / 100" in outputs.report("text/plain")
    assert (outputs.printed, outputs.failed) == ("", False)
    assert ProgressFile(pytest.fail).read().of("vector-add").passed
    assert run("print('solve' in globals())").printed == "False\n"


@pytest.mark.slow
def test_lines_count_as_in_the_cell_even_below_blank_ones(run):
    assert "out-of-bounds  cell.py:9" in run(f"\n\n{UNGUARDED}").report("text/plain")


@pytest.mark.slow
def test_a_cell_may_be_cpp(run, cuda_toolchain):
    cell = "%%warpgrade vector-add\nvoid solve(const float* a, const float* b, float* out) { }"
    text = run(cell).report("text/plain")
    assert "compile-error  cell.cu:2" in text and "int n" in text


@pytest.mark.slow
def test_a_cell_may_be_triton(triton_environment, run):
    right = (bundled("solutions") / "vector-add/good_triton.py").read_text()
    cell = f"%%warpgrade vector-add\n{right.replace('i < n', 'i <= n')}"
    assert "out-of-bounds  cell.py:17" in run(cell).report("text/plain")


def test_the_report_fills_its_frame_and_no_style_crosses_it(run):
    frame = run(UNGUARDED).report("text/html")
    with chromium() as browser:
        page = browser.new_page()
        page.set_content("<style>h1 { display: none }</style><p>Notes</p><div></div>")
        page.eval_on_selector("div", "(output, frame) => output.innerHTML = frame", frame)
        report = page.frame_locator("iframe")
        assert report.locator("h1").inner_text() == "Add two vectors"
        assert report.locator("h1").is_visible()
        assert "<script>alert(1)</script> {x}" in report.locator("[data-line='7']").inner_text()
        assert page.eval_on_selector("p", "p => getComputedStyle(p).marginTop") == "16px"
        report.locator("#next a").first.click()
        assert "out-of-bounds" in report.locator(":target").inner_text()
        report.locator("#tests summary").first.click()
        page.wait_for_function(
            """() => { const frame = document.querySelector("iframe");
              return frame.offsetHeight == frame.contentDocument.body.offsetHeight + 2; }"""
        )


@pytest.mark.slow
def test_a_name_from_another_cell_is_explained(run):
    run("import math")
    outputs = run("%%warpgrade vector-add\nBLOCKS = math.ceil(1.5)\n")
    assert "cannot see math from another cell" in outputs.printed


@pytest.mark.parametrize(
    "cell, expected",
    [
        ("%%warpgrade\nx = 1", "Usage: %%warpgrade EXERCISE"),
        ("%%warpgrade vector-ad\nx = 1", "vector-add"),
        ("%%warpgrade vector-add --device tpu\nx = 1", "invalid choice: 'tpu'"),
        ("%%warpgrade vector-add --seed x\nx = 1", "--seed"),
        ("%%warpgrade 'vector-add\nx = 1", "No closing quotation"),
        ("# Mine\n%%warpgrade vector-add\nx = 1", "must be the first line"),
    ],
)
def test_a_wrong_command_is_a_message_with_no_traceback(run, cell, expected):
    outputs = run(cell)
    assert outputs.failed
    assert expected in outputs.printed


def test_a_fault_of_the_grader_is_no_score(run):
    outputs = run(f"%%warpgrade transpose --sandbox docker\n{RIGHT}")
    assert "no fault of the cell" in outputs.report("text/plain")
    assert "No score" in outputs.report("text/html")
    assert ProgressFile(pytest.fail).read().of("transpose").best_score is None


@pytest.mark.slow
def test_with_no_sandbox_it_refuses_and_gives_the_line_that_works(run):
    defaults = "warpgrade.sandbox.local.LocalSandbox.__init__.__defaults__"
    run(f"import warpgrade.sandbox.local\nmeans, {defaults} = {defaults}, ((),)")
    try:
        refused = run(f"%%warpgrade vector-add --seed 7\n{RIGHT}")
        line = refused.printed.split("\n")[-2].strip()
        assert refused.failed
        assert not any(formats["text/plain"] for formats in refused.shown.values())
        assert line == "%%warpgrade vector-add --seed 7 --sandbox none"
        assert "Score: 100 / 100" in run(f"{line}\n{RIGHT}").report("text/plain")
    finally:
        run(f"{defaults} = means")


@pytest.mark.slow
def test_ipython_in_a_terminal_prints_the_text(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    command = [sys.executable, "-m", "IPython", "--ext", "warpgrade", "-c", UNGUARDED]
    printed = subprocess.check_output(command, text=True)
    assert "out-of-bounds  cell.py:7" in printed
    assert "iframe title" not in printed


def test_the_package_works_without_ipython():
    source = "import sys, warpgrade; warpgrade.html_report; print('IPython' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", source], text=True) == "False\n"
