"""Where the cache is, and how one entry of it is repaired."""

import os
import pwd
import tempfile
from pathlib import Path

import pytest

from warpgrade import paths
from warpgrade.cache import read_entry, write_entry


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home, and a temporary folder beside it."""
    for name in ("WARPGRADE_CACHE", "WARPGRADE_DATA", "XDG_CACHE_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name in ("home", "tmp"):
        (tmp_path / name).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    return tmp_path / "home"


def temporary_cache():
    return Path(tempfile.gettempdir(), f"cache-warpgrade-{os.geteuid()}")


def test_the_cache_is_at_home(home):
    assert paths.cache_folder("x") == home / ".cache/warpgrade/x"


@pytest.mark.parametrize("value", ["", "relative", "/no/such/home", os.devnull])
def test_with_no_usable_home_it_is_private_and_temporary(home, monkeypatch, value):
    monkeypatch.setenv("HOME", value)
    assert paths.cache_folder("x") == temporary_cache() / "x"
    assert temporary_cache().stat().st_mode & 0o777 == 0o700


def test_a_user_with_no_home_has_no_data_folder(home, monkeypatch):
    monkeypatch.delenv("HOME")
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    with pytest.raises(paths.NoHome):
        paths.data_folder()


@pytest.mark.parametrize("kind", ["open to all", "link"])
def test_a_temporary_folder_that_others_could_fill_is_not_used(home, monkeypatch, kind):
    monkeypatch.setenv("HOME", "")
    if kind == "link":
        temporary_cache().symlink_to(home)
    else:
        temporary_cache().mkdir()
        temporary_cache().chmod(0o777)
    write_entry(paths.cache_folder("x") / "entry", b"code")
    assert read_entry(paths.cache_folder("x") / "entry") is None
    assert list(temporary_cache().iterdir()) == []


def replace_with_folder(entry):
    entry.unlink()
    (entry / "inner").mkdir(parents=True)


@pytest.mark.parametrize(
    "damage",
    [
        lambda entry: entry.write_bytes(b""),
        lambda entry: entry.write_bytes(entry.read_bytes()[:-1]),
        lambda entry: entry.write_bytes(entry.read_bytes().replace(b"two", b"six")),
        replace_with_folder,
    ],
    ids=["empty", "truncated", "garbled", "folder"],
)
def test_a_damaged_entry_is_missing_until_it_is_written_again(home, damage):
    entry = paths.cache_folder("x") / "entry"
    write_entry(entry, b"two\nlines")
    damage(entry)
    assert read_entry(entry) is None
    write_entry(entry, b"two\nlines")
    assert (read_entry(entry), list(entry.parent.iterdir())) == (b"two\nlines", [entry])


@pytest.mark.parametrize("name", ["warpgrade", "warpgrade/x", "warpgrade/x/y"])
def test_a_file_in_a_folders_place_is_set_aside(home, name):
    obstacle = home / ".cache" / name
    obstacle.parent.mkdir(parents=True)
    obstacle.write_text("mine")
    write_entry(paths.cache_folder("x") / "y/entry", b"code")
    assert read_entry(home / ".cache/warpgrade/x/y/entry") == b"code"
    assert [kept.read_text() for kept in obstacle.parent.glob("*.damaged")] == ["mine"]


def test_a_file_that_the_user_names_as_the_cache_is_left_alone(home, monkeypatch):
    (home / "notes").write_text("mine")
    monkeypatch.setenv("WARPGRADE_CACHE", str(home / "notes"))
    write_entry(paths.cache_folder("x") / "entry", b"code")
    assert {file.name: file.read_text() for file in home.iterdir()} == {"notes": "mine"}
