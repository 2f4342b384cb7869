import os
import stat
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from warpgrade.files import decode_text, lock, write_atomically

CODE = "def solve(a, out):\n    out[0] = a[0]  # {}\n"
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize(
    "comment", ["", "café “q”", "转置矩阵", "j בF Y בשעה", "☃→ ±÷ 🎉", "─" * 9]
)
def test_unicode_reads_as_it_was_written(comment, encoding):
    text = CODE.format(comment)
    assert decode_text(text.replace("\n", "\r\n").encode(encoding)) == text


@pytest.mark.parametrize("padding", ["", " "])
@pytest.mark.parametrize("comment", ["José Núñez", "naïve “q”", "5 µs, 3 €"])
def test_windows_1252_is_not_taken_for_utf_16_at_any_length(comment, padding):
    text = CODE.format(comment + padding)
    assert decode_text(text.encode("cp1252")) == text


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]), max_size=30))
def test_code_in_utf_8_is_never_misread(comment):
    assert decode_text(CODE.format(comment).encode()) == CODE.format(comment)


def test_bytes_in_no_encoding_keep_what_can_be_read():
    assert decode_text(b"x = 1 # \x81") == "x = 1 # \ufffd"
    assert decode_text(b"") == ""


def test_a_write_replaces_a_link_and_leaves_no_draft(tmp_path):
    (tmp_path / "other").write_text("kept")
    (tmp_path / "file").symlink_to("other")
    write_atomically(tmp_path / "file", b"new", mode=0o600)
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == {"file": "new", "other": "kept"}
    assert stat.S_IMODE((tmp_path / "file").stat().st_mode) == 0o600


def test_a_failed_write_keeps_the_old_contents(tmp_path, monkeypatch):
    (tmp_path / "file").write_text("old")
    monkeypatch.setattr(os, "fsync", lambda _: os.close(-1))
    with pytest.raises(OSError):
        write_atomically(tmp_path / "file", b"new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"file": "old"}


@pytest.mark.parametrize("all_users", [False, True])
def test_a_lock_has_one_holder(tmp_path, all_users):
    path, taken = tmp_path / "lock", threading.Event()

    def wait():
        with lock(path, all_users=all_users):
            taken.set()

    with lock(path, all_users=all_users):
        (waiter := threading.Thread(target=wait)).start()
        with pytest.raises(TimeoutError), lock(path, timeout=0.05, all_users=all_users):
            pass
        assert not taken.is_set()
    waiter.join()
    assert taken.is_set()
