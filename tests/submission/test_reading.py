"""Files as people save them."""

import codecs
import contextlib
import json
import os
import random
import zipfile

import pytest

from warpgrade.errors import UsageError
from warpgrade.findings import Fault
from warpgrade.submission import containers, read_submission

CLEAN = "# café \u2013 naïve\ndef solve(a):\n\treturn a\n"


def saved(folder, name, data):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def zipped(folder, files):
    with zipfile.ZipFile(folder / "work.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return folder / "work.zip"


def unzipped(folder, files):
    for name, data in files.items():
        saved(folder, name, data)
    return folder


def notebook(*cells):
    plot = {"output_type": "display_data", "data": {"image/png": "A" * 2**20}}
    code = [
        {"cell_type": "code", "source": cell.splitlines(True), "outputs": [plot]} for cell in cells
    ]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": ["def solve"]}, *code]})


def refusal(path):
    with pytest.raises(Fault) as caught:
        read_submission(path)
    return caught.value.finding.message


def run_main(submission):
    names = {}
    exec(submission.files[submission.main].encode(), names)
    return names


@pytest.mark.parametrize(
    "data",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
        CLEAN.encode("utf-32"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
    ],
)
def test_any_encoding_reads_as_the_clean_file(tmp_path, data):
    assert read_submission(saved(tmp_path, "mine.py", data)).files == {"mine.py": CLEAN}


@pytest.mark.parametrize(
    "declared, real", [("gbk", "gbk"), ("utf-16", "utf-16"), ("ascii", "utf-8"), ("hex", "utf-8")]
)
def test_a_coding_comment_is_obeyed_where_it_is_true(tmp_path, declared, real):
    data = f"# -*- coding: {declared} -*-\nword = '转置'\n".encode(real)
    assert run_main(read_submission(saved(tmp_path, "mine.py", data)))["word"] == "转置"


@pytest.mark.parametrize("pack", [zipped, unzipped])
@pytest.mark.parametrize("main", ["Solution (1).PY", "kernel.py.txt", "random.py"])
def test_wrapping_and_clutter_are_dropped(tmp_path, pack, main):
    files = {
        f"lab 1/{main}": CLEAN,
        "lab 1/tiles/sizes.py": "TILE = 32",
        "lab 1/tiles/__init__.py": "",
        "lab 1/kernel.cu": "// C++",
        "lab 1/report.pdf": "%PDF",
        f"__MACOSX/lab 1/._{main}": b"\0\5\x16\7",
        "lab 1/.ipynb_checkpoints/old.py": "def solve(): pass",
        "lab 1/venv/lib/site-packages/scipy.py": "def solve(): pass",
    }
    submission = read_submission(pack(tmp_path, files))
    assert submission.main == main
    assert set(submission.files) == {main, "tiles/sizes.py", "tiles/__init__.py", "kernel.cu"}


def test_a_helper_or_a_copy_is_no_rival(tmp_path):
    wrapper = "import inner\ndef solve(a): inner.solve(a)"
    assert read_submission(zipped(tmp_path, {"inner.py": CLEAN, "z.py": wrapper})).main == "z.py"
    assert read_submission(zipped(tmp_path, {"a (1).py": CLEAN, "a.py": CLEAN})).main == "a.py"


def test_a_link_in_a_folder_is_not_followed(tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/mine.py").symlink_to(saved(tmp_path, "reference.py", CLEAN))
    assert "no Python code" in refusal(tmp_path / "work")


def test_a_notebook_loses_only_what_needs_jupyter(tmp_path):
    cells = (
        "!pip install numba\n%matplotlib inline\n!echo don't\npip install cupy",
        "%%bash\nnvidia-smi | head",
        "import math\nimport matplotlib.pyplot as plt\nfrom google.colab import drive",
        "%%time\nSEVEN = (17\n% 10)\nTEXT = '''\n%d\n!x'''\n%time EIGHT = 8\nfiles = !ls",
        "def show(x):\n    plt.plot(x)\nfigure, axes = plt.subplots()\naxes.plot([1])\nshow(1)",
        "def solve(figure):\n    return SEVEN + EIGHT + math.floor(figure)\nsolve?",
        "for n in range(3):\n    %timeit solve(n)\ndisplay(SEVEN)",
    )
    names = run_main(read_submission(saved(tmp_path, "Lab 1.ipynb", notebook(*cells))))
    assert (names["solve"](1.5), names["TEXT"]) == (16, "\n%d\n!x")


def test_a_notebook_saved_as_python_loses_its_shell_lines_and_keeps_its_numbering(tmp_path):
    text = "!pip install numba\n%matplotlib inline\nONE = (3\n%2)\ndef solve(): pass\n"
    names = run_main(read_submission(saved(tmp_path, "lab.py", text)))
    assert (names["ONE"], names["solve"].__code__.co_firstlineno) == (1, 5)


def test_a_module_that_solve_needs_stays_so_that_the_error_names_it(tmp_path):
    text = notebook("import absent", "def solve(): absent.work()")
    with pytest.raises(ModuleNotFoundError, match="absent"):
        run_main(read_submission(saved(tmp_path, "lab.ipynb", text)))


def test_a_notebook_may_write_the_submission(tmp_path):
    text = notebook(f"%%writefile mine.py\n{CLEAN}", "%%writefile -a mine.py\nX = 1", "import mine")
    submission = read_submission(saved(tmp_path, "lab.ipynb", text))
    assert submission.main == "mine.py"
    assert {"solve", "X"} <= run_main(submission).keys()


@pytest.mark.parametrize(
    "name, data, words",
    [
        ("mine.py", b"", "mine.py is empty"),
        ("mine.py", codecs.BOM_UTF8 + b" \r\n", "mine.py is empty"),
        ("mine.py", b"%PDF-1.7\n", "mine.py is a PDF"),
        ("mine.py", b"{\\rtf1 def solve", "rich text"),
        ("mine.py", b"x = 1\n\0\1\2", "line 2 has a NUL"),
        ("mine.zip", b"PK\3\4 cut short", "damaged zip"),
        ("lab.ipynb", b'{\n"cells": [', "damaged notebook: line 2"),
        ("lab.ipynb", b"", "lab.ipynb is empty"),
        ("lab.ipynb", b'{"cells": 3}', "not a Jupyter notebook"),
        pytest.param("mine.py", b"#" * 5 * 2**20, "larger than the 4 MiB", id="large"),
    ],
)
def test_a_file_that_cannot_be_graded_says_why(tmp_path, name, data, words):
    assert words in refusal(saved(tmp_path, name, data))


@pytest.mark.parametrize(
    "files, words",
    [
        ({"a.py": CLEAN, "b.py": CLEAN + "#"}, "More than one file defines solve: a.py, b.py"),
        ({"a.py": "x = 1", "b.py": "y = 2"}, "None of these files defines solve"),
        ({"notes.txt": "hello"}, "no Python code"),
        ({"word/document.xml": ""}, "a Word document"),
        ({"../mine.py": CLEAN}, "outside its folder"),
        ({"..\\mine.py": CLEAN}, "outside its folder"),
        ({"/abs/mine.py": CLEAN}, "outside its folder"),
        ({f"{number}.py": "" for number in range(501)}, "more than 500 source files"),
    ],
)
def test_a_zip_that_cannot_be_graded_says_why(tmp_path, files, words):
    assert words in refusal(zipped(tmp_path, files))


def test_a_zip_is_read_no_further_than_the_limit(tmp_path):
    assert "128 MiB allowed" in refusal(zipped(tmp_path, {"mine.py": bytes(129 * 2**20)}))


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": "\n" * 2**21, "b.py": "from " + "import " * 2**18},
        {"lab.ipynb": notebook("!a\\\n" * 2**17)},
        {"lab.ipynb": notebook("import absent\n" + "absent;" * 2**15)},
        {"lab.ipynb": '{"cells": [' + "[]," * 2**23},
        {f"{n}.py": f"def solve(): {n}\n" + "import a\n" * 3000 for n in range(500)},
    ],
    ids=["blank lines", "continued magic", "one long line", "many items", "many rivals"],
)
@pytest.mark.slow
def test_no_file_keeps_the_judge_busy(tmp_path, files):
    """Each took minutes or gigabytes to read by a method that was not linear."""
    with contextlib.suppress(Fault):
        assert read_submission(zipped(tmp_path, files)).main == "lab.ipynb"


def test_a_zip_with_too_long_an_index_is_not_opened(tmp_path, monkeypatch):
    monkeypatch.setattr(containers, "MAX_ZIP_INDEX_BYTES", 1000)
    assert read_submission(zipped(tmp_path, {"mine.py": CLEAN + os.urandom(9999).hex()}))
    assert "too many files" in refusal(zipped(tmp_path, {f"{n}.txt": "" for n in range(99)}))


def test_a_damaged_zip_is_read_or_refused(tmp_path):
    whole = zipped(tmp_path, {"lab/mine.py": CLEAN, "lab/n.ipynb": '{"cells": []}'}).read_bytes()
    rng, outcomes = random.Random(0), set()
    for _ in range(1500):
        data = bytearray(whole)
        for _ in range(rng.randint(1, 4)):
            data[rng.randrange(4, len(data))] = rng.choice([0, 255, rng.randrange(256)])
        try:
            outcomes.add(read_submission(saved(tmp_path, "work.zip", data)).main)
        except Fault:
            outcomes.add("refused")
    assert outcomes >= {"mine.py", "refused"}


def test_a_missing_file_is_a_wrong_command(tmp_path):
    with pytest.raises(UsageError, match=r"absent\.py: No such file"):
        read_submission(tmp_path / "absent.py")
