from byrote.guard.private import private_dir, write_private


def test_new_folders_and_files_are_the_owners_alone(tmp_path):
    folder = private_dir(tmp_path / "state" / "runs")
    write_private(folder / "a", b"old")
    write_private(folder / "a", b"new")
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == {"a": b"new", ".gitignore": b"*\n"}
    assert [path.stat().st_mode & 0o777 for path in (folder.parent, folder, folder / "a")] == [
        0o700,
        0o700,
        0o600,
    ]
    assert not (folder.parent / ".gitignore").exists()
