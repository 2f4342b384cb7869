"""An unusable CuPy is the machine's fault, and a program cannot fake that."""

import subprocess
import sys

import pytest

from warpgrade.errors import GraderError
from warpgrade.runner.frontends import frontend
from warpgrade.runner.frontends.availability import languages_to_prepare, require_usable_languages

COMPUTED_IMPORT = "__import__('CUPY'.lower())\n"


@pytest.fixture
def install_cupy(tmp_path, monkeypatch):
    def install(version, body=""):
        package = tmp_path / "site" / "cupy"
        package.mkdir(parents=True)
        (package / "__init__.py").write_text(body)
        (package / "_version.py").write_text(f"__version__ = '{version}'\n")
        monkeypatch.setenv("PYTHONPATH", str(package.parent))
        monkeypatch.syspath_prepend(package.parent)
        monkeypatch.delitem(sys.modules, "cupy", raising=False)

    return install


@pytest.fixture
def warpgrade(tmp_path):
    def run(command, source):
        (tmp_path / "mine.py").write_text(source)
        words = ["grade", "vector-add", "--sandbox", "local"] if command == "grade" else [command]
        ran = subprocess.run(
            [sys.executable, "-m", "warpgrade", *words, "mine.py"],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        return ran.returncode, " ".join((ran.stdout + ran.stderr).split())

    return run


@pytest.mark.parametrize(
    "source",
    [
        "import cupy as cp",
        "def solve():\n    import cupy",
        "try:\n\tfrom cupyx.jit import rawkernel\nexcept ImportError:\n\tpass",
        "import numpy, cupy",
        "x = 1; import \\\n  cupy.cuda",
        "ARRAYS = 'cupy'",
        "ARRAYS: str = 'cupy'",
        "import importlib\ncp = importlib.import_module('cupy')",
        "cp = __import__('cupy.cuda')",
    ],
)
def test_every_way_to_ask_for_cupy_is_seen(install_cupy, source):
    install_cupy("14.2.0")
    with pytest.raises(GraderError, match=r"CuPy 14\.2 is installed, .* need 14\.3 or later"):
        require_usable_languages(["import helper", source])


@pytest.mark.parametrize(
    "source",
    [
        "# import cupy",
        '"""Or:\nimport cupy\n"""',
        "NEXT_WEEK = 'cupy'\nARRAYS = 'numba'",
        "import cupyish",
        "import cupy\ndef solve(:",
        "(" * 1000,
        "\0",
    ],
)
def test_a_mention_or_an_unreadable_file_asks_for_nothing(install_cupy, source):
    install_cupy("14.2.0")
    assert require_usable_languages([source]) is None


@pytest.mark.parametrize("command", ["grade", "run"])
def test_a_cupy_that_is_too_old_is_the_graders_fault(install_cupy, warpgrade, command):
    install_cupy("14.2.0")
    status, said = warpgrade(command, "def solve(a, b, out):\n    import cupy\n")
    assert (status, "CuPy 14.2 is installed" in said) == (3, True), said


def test_so_it_is_in_a_module_that_the_script_imports(install_cupy, warpgrade, tmp_path):
    install_cupy("14.2.0")
    (tmp_path / "helper.py").write_text(COMPUTED_IMPORT)
    status, said = warpgrade("run", "import helper\n")
    assert (status, "CuPy 14.2 is installed" in said) == (3, True), said


@pytest.mark.parametrize("command", ["grade", "run"])
def test_so_is_a_cupy_that_is_broken(install_cupy, warpgrade, command):
    install_cupy("14.3.0", "raise OSError('libcupy.so is cut short')")
    status, said = warpgrade(command, COMPUTED_IMPORT)
    assert (status, "libcupy.so is cut short" in said) == (3, True), said


@pytest.mark.parametrize("command", ["grade", "run"])
def test_a_program_cannot_blame_a_cupy_that_works(warpgrade, command):
    status, said = warpgrade(command, "raise ImportError('CuPy is broken', name='cupy')\n")
    assert (status, "ImportError: CuPy is broken" in said) == (1, True), said


@pytest.mark.parametrize(
    "main, helper, languages",
    [
        ("from numba import cuda", "", ("numba",)),
        ("import numpy", "", ("numba",)),
        ("import cupy as cp", "", ("cupy",)),
        ("def solve():\n    import cupyx.jit", "", ("cupy",)),
        ("import cupy, numba", "", ("cupy", "numba")),
        ("import cupy, helper", "import numba", ("cupy", "numba")),
        ("# import cupy", "", ("numba",)),
        ("x = 1", "import cupy", ("numba",)),
    ],
)
def test_a_runner_prepares_the_languages_that_the_files_need(main, helper, languages):
    assert languages_to_prepare({"mine.py": main, "helper.py": helper}, "mine.py") == languages


@pytest.mark.parametrize("used, unused", [("cupy", "numba"), ("numba", "cupy")])
def test_the_other_frontend_is_never_loaded(warpgrade, used, unused):
    # Spelt backwards, since the name alone would make the runner prepare that language.
    source = f"""import sys, {used}
def solve(a, b, out):
    print("loaded:", [name for name in sys.modules if "{unused[::-1]}"[::-1] in name.split(".")[-1:]
                      and ".languages." not in name])"""
    assert "loaded: []" in warpgrade("grade", source)[1]


def test_an_incomplete_frontend_fails_as_it_is_loaded(monkeypatch):
    """That is before the runner is ready, so it is the grader's fault and not a zero."""
    monkeypatch.delattr(frontend("numba"), "finish_call")
    with pytest.raises(GraderError, match="the frontend for numba lacks finish_call"):
        frontend("numba")
