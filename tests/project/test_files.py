import os

import pytest

from dbt_covenant.project.files import MAX_BYTES, DiskFiles, Unreadable
from dbt_covenant.project.patterns import match_files


def test_walk_is_sorted_and_leaves_out_hidden_files_and_backups(scratch):
    for name in ("b.yml", "a/z.yml", ".hidden.yml", ".old/c.yml", "b.yml~", "#b.yml#", "b.yml.bak", "b.yml.orig"):
        scratch.write(f"contracts/{name}", "")
    assert DiskFiles(scratch.root).walk("./contracts/") == ["contracts/a/z.yml", "contracts/b.yml"]
    assert DiskFiles(scratch.root).walk("absent") == []


def test_walk_follows_links_once_and_never_in_a_loop(scratch):
    scratch.write("contracts/real/a.yml", "")
    scratch.write("elsewhere/b.yml", "")
    for name, target in {"alias": "real", "up": "..", "self": ".", "shared": "../elsewhere"}.items():
        (scratch.root / "contracts" / name).symlink_to(target)
    assert DiskFiles(scratch.root).walk("contracts") == ["contracts/real/a.yml", "contracts/shared/b.yml"]


def test_pipes_and_huge_files_are_refused_unread(scratch):
    os.mkfifo(scratch.root / "pipe")
    os.truncate(scratch.write("huge", ""), MAX_BYTES + 1)
    with pytest.raises(Unreadable, match="not a regular file"):
        DiskFiles(scratch.root).read("pipe")
    with pytest.raises(Unreadable, match="larger than 32 MB"):
        DiskFiles(scratch.root).read("huge")


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("q/*.sql", ["q/a.sql"]),
        ("q/**/*.sql", ["q/a.sql", "q/deep/b.sql", "q/deep/er/c[1].sql"]),
        ("**/b.sql", ["q/deep/b.sql"]),
        ("q", ["q/a.sql", "q/deep/b.sql", "q/deep/er/c[1].sql"]),
        ("./q/deep/", ["q/deep/b.sql", "q/deep/er/c[1].sql"]),
        ("q/de*", ["q/deep/b.sql", "q/deep/er/c[1].sql"]),
        ("q/**", ["q/a.sql", "q/deep/b.sql", "q/deep/er/c[1].sql"]),
        ("q/*", ["q/a.sql", "q/deep/b.sql", "q/deep/er/c[1].sql"]),
        ("q\\a.sql", ["q/a.sql"]),
        ("q/*.md", ["q/notes.md"]),
        ("q/deep/er/c[1].sql", ["q/deep/er/c[1].sql"]),
        ("../reports/*.sql", ["../reports/r.sql"]),
        ("q/absent.sql", []),
    ],
)
def test_patterns(scratch, pattern, expected):
    for path in ("q/a.sql", "q/notes.md", "q/deep/b.sql", "q/deep/er/c[1].sql", "../reports/r.sql"):
        scratch.write(path, "")
    assert match_files(DiskFiles(scratch.root), pattern) == expected


def test_an_absolute_pattern_matches_nothing(scratch):
    assert match_files(DiskFiles(scratch.root), str(scratch.write("a.sql", ""))) == []
