import stat

import pytest

from saccade_drivers.atomic_files import PRIVATE, replacing


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_write_that_fails_leaves_the_old_file_and_no_draft(tmp_path):
    (path := tmp_path / "file").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as file:
        file.write(b"half")
        file.flush()
        assert path.read_bytes() == b"old"
        raise KeyboardInterrupt
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])


def test_a_link_and_the_permissions_stay(tmp_path):
    (kept := tmp_path / "kept").touch(0o640)
    (link := tmp_path / "link").symlink_to(kept)
    with replacing(link, durable=True) as file:
        file.write(b"new")
    assert (link.is_symlink(), kept.read_bytes(), mode_of(kept)) == (True, b"new", 0o640)


def test_a_private_file_is_private_as_a_draft_too(tmp_path):
    (path := tmp_path / "file").touch(0o644)
    with replacing(path, mode=PRIVATE):
        assert [mode_of(it) for it in tmp_path.iterdir() if it != path] == [PRIVATE]
    assert mode_of(path) == PRIVATE
