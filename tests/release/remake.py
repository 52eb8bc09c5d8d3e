"""Makes released/ anew by running the released code, which it takes from git: `python tests/release/remake.py`.

Run it after a change to project/, to the batches or to surface.py. The tests need no git history.
"""

import io
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from graphlib import TopologicalSorter
from pathlib import Path

RELEASE = "253a109"
TESTS = Path(__file__).resolve().parent.parent
# Two files of the vendored package are enough to show that `init` knows an old copy for its own.
KEPT = [
    "covenant-baseline.yml",
    "packages.yml",
    "models/published/**/*.*",
    "tests/published/**/*.*",
    "vendor/covenant/dbt_project.yml",
    "vendor/covenant/macros/tests/generic_tests.sql",
]


def unpack_release(folder):
    archive = subprocess.run(["git", "archive", RELEASE], cwd=TESTS.parent, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")


def record_project(folder):
    from release.shop import BAD, GOOD, RELEASED, TODAY, build, listen_for_posts, open_shop

    shop = open_shop(folder).install()
    shop.contracts("generate").ok()
    shop.contracts("scan", "--update-baseline").ok()
    # The first build gives the bands between builds their history.
    build(shop, GOOD).ok()
    build(shop, GOOD).ok()
    assert build(shop, BAD).code == 1
    with listen_for_posts() as posts:
        shop.contracts("report", "--today", TODAY, "--notify").ok()
    assert posts

    shutil.rmtree(RELEASED, ignore_errors=True)
    for file in (file for pattern in KEPT for file in shop.root.glob(pattern)):
        copy = RELEASED / "files" / file.relative_to(shop.root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
    # The dump names its files by the path that it is given, which must not be this machine's.
    os.chdir(RELEASED)
    shop.query("export database 'database'")
    sort_views(RELEASED / "database/schema.sql")


def sort_views(schema):
    """DuckDB exports views by name, but can import one only after those that it reads."""
    statements = [line for line in schema.read_text(encoding="utf-8").splitlines() if line]
    views = {line.split()[2]: line for line in statements if line.startswith("CREATE VIEW")}
    reads = {name: views.keys() & re.findall(r"FROM (?:main\.)?([\w.]+)", view) for name, view in views.items()}
    others = [line for line in statements if line not in views.values()]
    ordered = [*others, *(views[name] for name in TopologicalSorter(reads).static_order())]
    schema.write_text("".join(f"{line}\n" for line in ordered), encoding="utf-8")


def record_surface(folder):
    from release.shop import RELEASED, open_released_shop
    from release.surface import PARTS

    (RELEASED / "surface").mkdir()
    for name, list_part in PARTS.items():
        lines = sorted(set(list_part(open_released_shop(folder / name))))
        (RELEASED / f"surface/{name}.txt").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def main():
    for name in [name for name in os.environ if name.startswith(("DBT_", "GIT_"))]:
        del os.environ[name]
    os.environ.update(DO_NOT_TRACK="1", NO_COLOR="1")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        unpack_release(folder / "release")
        os.environ["COVENANT_CACHE_DIR"] = str(folder / "cache")
        sys.path[:1] = [str(folder / "release/generator"), str(TESTS)]
        import dbt_covenant
        import warm_dbt

        assert Path(dbt_covenant.__file__).is_relative_to(folder), "Another copy of Covenant was imported."
        os.environ["COVENANT_DBT"] = str(warm_dbt.executable())
        record_project(folder / "shop")
        record_surface(folder / "surface")


if __name__ == "__main__":
    main()
