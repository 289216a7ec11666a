"""A file is written whole or not at all."""

import os

import pytest

from gibbs_ref import InputError
from gibbs_ref.files import atomic_write, check_writable, write_text


@pytest.fixture
def old(tmp_path):
    (tmp_path / "file").write_text("old")
    return tmp_path / "file"


def test_an_interrupted_write_leaves_the_old_file_and_no_draft(old):
    with pytest.raises(KeyboardInterrupt), atomic_write(old) as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert old.read_text() == "old"
    assert list(old.parent.iterdir()) == [old]


def test_links_and_permissions_survive(old):
    old.chmod(0o640)
    link = old.with_name("link")
    link.symlink_to(old)
    write_text(link, "β")
    assert (old.read_bytes(), old.stat().st_mode & 0o777, link.is_symlink()) == ("β".encode(), 0o640, True)


def test_missing_folders_are_made(tmp_path):
    write_text(tmp_path / "a" / "b" / "file", "new")
    assert (tmp_path / "a" / "b" / "file").read_text() == "new"


def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_text(tmp_path / "pipe", "new")
        assert reader.read() == b"new"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        (".", "cannot write .*: it is a folder"),
        ("file/model", "cannot make the folder .*file: a file has that name"),
        pytest.param("a" * 300, "cannot write .*: File name too long", id="long name"),
    ],
)
def test_a_bad_path_is_found_before_the_work(old, name, message):
    with pytest.raises(InputError, match=message):
        check_writable(old.parent / name)


@pytest.mark.parametrize("locked", ["file", "."])
def test_both_file_and_folder_must_be_writable(old, locked, monkeypatch):
    # Real permissions would not stop root, which containers often run as.
    monkeypatch.setattr(os, "access", lambda path, mode: not path.samefile(old.parent / locked))
    with pytest.raises(InputError, match=r"cannot write .*file: permission denied"):
        check_writable(old)
