"""Who is in a download, and what each handed in. Every case runs as a folder and as a zip."""

import io
import json
import os
import zipfile

import pytest

from warpgrade.batch.download.archive import Archive, Unreadable
from warpgrade.batch.download.roster import read_roster
from warpgrade.batch.download.uploads import fingerprint, read_uploads
from warpgrade.errors import UsageError


def code(mark):
    return f"def solve(a, b, out): ...  # {mark}\n"


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def as_zip(folder, files):
    (folder / "class.zip").write_bytes(zipped(files))
    return folder / "class.zip"


def as_folder(folder, files):
    for name, content in files.items():
        path = folder / "class" / name
        (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
        if not name.endswith("/"):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / "class"


class Class:
    def __init__(self, path):
        self.archive = Archive(path)
        self.roster = read_roster(self.archive)
        self.students = {student.id: student for student in self.roster.students}
        self.names = {student.id: student.name for student in self.roster.students}

    def work(self, id):
        return read_uploads(self.archive, self.students[id])

    def mark(self, id):
        work = self.work(id)
        return work.files[work.main].rpartition("# ")[2].strip()


@pytest.fixture(params=[as_folder, as_zip])
def download(request, tmp_path):
    return lambda files: Class(request.param(tmp_path, files))


@pytest.mark.parametrize("wrapper", ["", "lab 3/", "export/lab 3/"])
def test_files_folders_and_zips_are_named_after_their_students(download, wrapper):
    files = {
        "ada.py": code("ada"),
        "ada.pdf": "%PDF",
        "Zoe\N{COMBINING DIAERESIS} Li/src/main.py": code("zoe"),
        "Zoe\N{COMBINING DIAERESIS} Li/backup.zip": zipped({"main.py": code("old")}),
        "j.r.smith.zip": zipped({"lab/add.py": code("jr"), "__MACOSX/lab/._add.py": "x"}),
        "kim/lab.zip": zipped({"add.py": code("kim")}),
        "noor.txt": code("noor"),
        "README.md": code("an example"),
        "roster.csv": "id",
        ".DS_Store": "",
    }
    found = download({wrapper + name: content for name, content in files.items()})
    marks = {id: found.mark(id) for id in found.students}
    assert marks == {"ada": "ada", "j.r.smith": "jr", "kim": "kim", "noor": "noor", "Zoë Li": "zoe"}
    assert found.roster.left_out == [
        "README.md (not a submission)",
        "roster.csv (not a submission)",
    ]


def test_the_folder_of_an_only_student_is_not_taken_for_a_class(download):
    found = download({"ada/main.py": code("ada"), "ada/kernels.py": "x = 1"})
    assert list(found.students) == ["ada"]
    assert set(found.work("ada").files) == {"main.py", "kernels.py"}


def test_two_answers_under_one_name_are_both_graded(download):
    found = download({"ada.py": code("file"), "ada/add.py": code("folder")})
    assert {id: found.mark(id) for id in found.students} == {"ada": "folder", "ada.py": "file"}


def test_numbered_attempts_give_the_highest(download):
    found = download({f"{who}/attempt{n}/a.py": code(n) for who in "ab" for n in (2, 10, 9)})
    assert found.mark("a") == "10"


@pytest.mark.parametrize(
    "files, reason",
    [
        ({"bo.pdf": "%PDF-1.7"}, "bo.pdf is a PDF"),
        ({"bo/": ""}, "No file was handed in"),
        ({"bo.py": ""}, "is empty"),
        ({"bo.zip": b"PK\3\4 cut short"}, "damaged zip"),
        ({"bo.zip": zipped({"../ada.py": code("x")})}, "would unpack outside"),
        ({"bo.zip": zipped({f"{n}.py": "" for n in range(501)})}, "more than 500"),
        ({"bo/a.py": code(1), "bo/b.py": code(2)}, "More than one file defines solve"),
    ],
)
def test_what_cannot_be_graded_is_that_students_zero(download, files, reason):
    found = download({"ada.py": code("ada"), **files})
    assert reason in found.work("bo").message
    assert found.mark("ada") == "ada"


def test_zip_bombs_share_one_allowance(tmp_path, monkeypatch):
    monkeypatch.setattr("warpgrade.batch.download.uploads.MAX_BYTES", 2**20)
    bombs = {f"bo/{n}.zip": zipped({"a.py": " " * 2**19}) for n in range(3)}
    found = Class(as_zip(tmp_path, {"cy.py": " " * 2**21, "ada.py": code(1), **bombs}))
    assert "more than the 1 MiB allowed" in found.work("bo").message
    assert "more than the 1 MiB allowed" in found.work("cy").message


def test_canvas(download):
    found = download(
        {
            "lovelaceada_101_9001_add.py": code("first"),
            "lovelaceada_LATE_101_10002_add-1.py": code("second"),
            "liwei_102_9003_lab_1_2_final.py": code("one wei"),
            "liwei_103_9004_draft.py": code("draft"),
            "liwei_103_9005_work.zip": zipped({"add.py": code("other wei")}),
            "müllerjörg_104_9006_add-2.py": "import kernels\n" + code("jörg"),
            "müllerjörg_104_9007_kernels-2.py": "x = 1",
            "müllerjörg_104_9008_report.pdf": "%PDF",
            "_105_9009_add.py": code("nameless"),
            "okoro_106_text.html": "<!DOCTYPE html>",
            "LATE_anon_x7Kq2_9010_add.py": code("anonymous"),
            "by email.py": code("extra"),
        }
    )
    assert "web page" in found.work("106").message
    assert {id: found.mark(id) for id in found.students if id != "106"} == {
        "101": "second", "102": "one wei", "103": "other wei", "104": "jörg", "105": "nameless",
        "anon_x7Kq2": "anonymous", "by email": "extra",
    }  # fmt: skip
    assert {id for id, student in found.students.items() if student.late} == {"101", "anon_x7Kq2"}
    assert found.work("104").files["kernels.py"] == "x = 1"
    assert found.names["104"] == "müllerjörg"


@pytest.mark.parametrize("pattern", ["{who}_2026_10_lab.py", "lab_1_100{n}_{who}.py"])
def test_names_that_only_look_like_canvas_do_not_merge_a_class(download, pattern):
    names = [pattern.format(who=who, n=n) for n, who in enumerate(("ada", "bo", "cy"))]
    assert len(download({name: code(name) for name in names}).students) == 3


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
def test_moodle(download, joint):
    found = download(
        {
            f"Wei Li_11_assignsubmission_file{joint}add.py": code("one"),
            f"Wei Li_11_assignsubmission_file{joint}my_kernels.py": "x = 1",
            f"Wei Li_11_assignsubmission_onlinetext{joint}onlinetext.html": "<html>",
            f"Wei Li_12_assignsubmission_file{joint}lab.zip": zipped({"a.py": code("other")}),
            f". Sukarno_13_assignsubmission_file{joint}add.py": code("one name"),
        }
    )
    assert found.names == {"11": "Wei Li", "12": "Wei Li", "13": ". Sukarno"}
    assert [found.mark(id) for id in ("11", "12", "13")] == ["one", "other", "one name"]
    assert set(found.work("11").files) == {"add.py", "my_kernels.py"}


def receipt(who, files, comment="None."):
    listed = "".join(f"\tOriginal filename: {a}\r\n\tFilename: {b}\r\n\r\n" for a, b in files)
    return (
        f"Name: {who}\r\nAssignment: Lab_3\r\n\r\nComments:\r\n{comment}\r\n\r\nFiles:\r\n{listed}"
    )


def test_blackboard(download):
    early, late = "attempt_2026-10-01-09-00-00", "attempt_2026-10-02-08-00-00"
    theft = "\tOriginal filename: a.py\r\n\tFilename: stray.py"
    found = download(
        {
            f"Lab_3_j_ng_{early}.txt": receipt("Jo Ng (j_ng)", []),
            f"Lab_3_j_ng_{early}_old.py": code("old"),
            f"Lab_3_j_ng_{late}.txt": receipt(
                "Jo Ng (j_ng)",
                [("kernels.py", f"Lab_3_j_ng_{late}_6b65.py"), ("añadir.py", "a3f1.py")],
                comment=theft,
            ),
            f"Lab_3_j_ng_{late}_6b65.py": "x = 1",
            "a3f1.py": code("new"),
            f"Lab_3_b_o_{early}_add.py": code("no receipt"),
            f"Lab_3_cy_{early}.txt": receipt("Cy (Cyrus) Öz (cy)", []),
            "stray.py": code("stray"),
        }
    )
    assert found.names == {"j_ng": "Jo Ng", "b_o": "b_o", "cy": "Cy (Cyrus) Öz", "stray": "stray"}
    assert found.work("j_ng").files == {"kernels.py": "x = 1", "añadir.py": code("new")}
    assert "latest of 2" in found.students["j_ng"].note
    assert "No file" in found.work("cy").message


def test_blackboard_without_receipts(download):
    names = [f"Lab_3_{user}_attempt_2026-10-01-09-00-00_add.py" for user in ("j_ng", "jo")]
    assert set(download(dict.fromkeys(names, code(1))).students) == {"j_ng", "jo"}


def test_paths_that_escape_a_zip_are_left_out(tmp_path):
    escapes = ["../up.py", "/root.py", "ada/../../up.py", "C:\\win.py"]
    found = Class(as_zip(tmp_path, dict.fromkeys(["ada.py", "bo\\a.py", *escapes], code(1))))
    assert set(found.students) == {"ada", "bo"}
    assert len(found.roster.left_out) == len(escapes)


def test_links_are_left_out(tmp_path):
    folder = as_folder(tmp_path, {"ada.py": code(1), "bo/": ""})
    (folder / "bo/add.py").symlink_to(folder / "ada.py")
    found = Class(folder)
    assert "No file" in found.work("bo").message
    assert found.roster.left_out[0].startswith("bo/add.py (a link")


def test_mangled_names_are_read_and_stay_apart(tmp_path):
    names = [os.fsdecode(b"Jos\xe9.py"), "José.py", "e\x1b[2J\nvil.py"]
    found = Class(as_folder(tmp_path, dict.fromkeys(names, code(1))))
    assert sorted(found.names.values()) == ["José", "José", "e\\x1b[2J vil"]
    assert len(found.students) == 3


def test_a_zip_that_does_not_declare_its_utf8(tmp_path):
    path = as_zip(tmp_path, {"JosXX.py": code(1)})
    path.write_bytes(path.read_bytes().replace(b"JosXX", "José".encode()))
    assert list(Class(path).students) == ["José"]


def test_damage_to_the_download_is_not_the_students(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "class.zip", "w") as archive:
        archive.writestr("ada.py", code("sound"))
        archive.writestr("bo.py", code("rotten"))
    path.write_bytes(path.read_bytes().replace(b"rotten", b"rOtten"))
    found = Class(path)
    assert found.mark("ada") == "sound"
    with pytest.raises(Unreadable, match=r"bo\.py"):
        fingerprint(found.archive, found.students["bo"])


def test_a_fingerprint_follows_the_work_and_nothing_else(tmp_path):
    def of(make, files):
        found = Class(make(tmp_path, {"bo.py": code(0), **files}))
        return fingerprint(found.archive, found.students["ada"])

    first = of(as_zip, {"ada/a.py": code(1)})
    assert of(as_folder, {"ada/a.py": code(1), "ada/notes.pdf": "%PDF"}) == first
    assert of(as_zip, {"ada/a.py": code(2)}) != first
    assert of(as_zip, {"ada/b.py": code(1)}) != first


def test_what_is_no_download_is_refused(tmp_path):
    with pytest.raises(UsageError, match="no such folder"):
        Archive(tmp_path / "missing")
    with pytest.raises(UsageError, match=r"no submissions.*notes\.md"):
        Class(as_folder(tmp_path, {"notes.md": ""}))
    with pytest.raises(UsageError, match="not a folder or a whole zip"):
        Archive(tmp_path / "class/notes.md")


def cpp(mark):
    return f"void solve(float* out) {{ }}  // # {mark}\n"


@pytest.mark.parametrize(
    "names",
    [
        ("ada.cu", "bo.txt"),
        ("class/ada/src/mine.cu", "class/bo/mine.CU"),
        ("ada_1_11_mine.cu", "bo_2_12_mine.cu.txt"),
        ("Ada_1_assignsubmission_file/mine.cu", "Bo_2_assignsubmission_file/mine.cpp"),
        (
            "Lab_ada_attempt_2026-01-01-10-00-00_mine.cu",
            "Lab_bo_attempt_2026-01-01-10-00-00_mine.cu",
        ),
    ],
    ids=["files", "folders", "canvas", "moodle", "blackboard"],
)
def test_cpp_is_found_in_any_download(download, names):
    found = download({names[0]: cpp("ada"), names[1]: cpp("bo").encode("utf-16")})
    assert [found.mark(id) for id in found.students] == ["ada", "bo"]
    assert all(found.work(id).main.lower().endswith(".cu") for id in found.students)


def test_canvas_keeps_the_newest_answer_whatever_its_language(download):
    cell = json.dumps({"cells": [{"cell_type": "code", "source": ["%%cuda\n", cpp("new")]}]})
    found = download(
        {
            "ada_1_11_mine.py": "import numba\n" + code("old"),
            "ada_1_12_mine.cu": cpp("older"),
            "ada_1_13_mine-1.cu": '#include "tile.h"\n' + cpp("new"),
            "ada_1_14_tile-1.h": "// " + cpp("a comment"),
            "bo_2_15_mine.cu": cpp("old"),
            "bo_2_16_lab.ipynb": cell,
            "cy_3_17_mine.py": 'import cupy\nopen("add.cu")\n' + code("new"),
            "cy_3_18_add.cu": cpp("loaded by Python"),
        }
    )
    assert [found.mark(id) for id in "123"] == ["new"] * 3
    assert "tile.h" in found.work("1").files
