"""SQL that dbt compiled: from its last run if that is current, or else from a run of our own."""

import json
import re
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from dbt_covenant.findings import CannotCheck
from dbt_covenant.project.dbt import run_dbt
from dbt_covenant.project.files import Unreadable, normalise_path
from dbt_covenant.project.project import Project
from dbt_covenant.project.queries import Query
from dbt_covenant.project.root import DBT_PROJECT
from dbt_covenant.project.sql_text import SqlText, plain_name, relation_key

_TIMEOUT = 600
# dbt stops at the first model that fails, so each such model costs another start.
_ATTEMPTS = 3
_KINDS = ("model", "snapshot", "analysis")


def current_sql(project: Project, queries: Sequence[Query]) -> dict[Query, SqlText]:
    file = project.root / project.target_path / "manifest.json"
    # A manifest of another shape, or with macros that are gone, is as good as none.
    with suppress(OSError, Unreadable, ValueError, LookupError, TypeError, AttributeError):
        if file.stat().st_mtime >= (project.root / DBT_PROJECT).stat().st_mtime:
            manifest = json.loads(file.read_bytes())
            own = (macro for macro in manifest["macros"].values() if macro["package_name"] == project.name)
            if all(_normalise_text(each["macro_sql"]) in project.text(each["original_file_path"]) for each in own):
                nodes = _match_nodes(manifest, project, queries)
                return {
                    query: _to_sql_text(node["compiled_code"], node, manifest, query, project)
                    for query, node in nodes.items()
                    if node.get("compiled_code") and _is_current(node, query)
                }
    return {}


def compile_sql(project: Project, queries: Sequence[Query]) -> tuple[dict[Query, SqlText], dict[Query, str]]:
    """What dbt made of each query, and what it said of the others. The project's own target folder is left alone."""
    texts: dict[Query, SqlText] = {}
    faults: dict[Query, str] = {}
    with tempfile.TemporaryDirectory(prefix="covenant-") as folder:
        for _ in range(_ATTEMPTS):
            waiting = [query for query in queries if query not in texts and query not in faults]
            if not waiting:
                break
            said = _compile(project, waiting, Path(folder), texts)
            waiting = [query for query in waiting if query not in texts]
            blamed = [query for query in waiting if query.path in said] or waiting
            faults |= dict.fromkeys(blamed, said)
    return texts, {query: faults.get(query, "dbt failed on other models") for query in queries if query not in texts}


def _compile(project: Project, queries: Sequence[Query], folder: Path, texts: dict[Query, SqlText]) -> str:
    places = ("--project-dir", str(project.root), "--target-path", str(folder), "--log-path", str(folder))
    selected = [f"path:{query.path}" for query in queries]
    options = ("--quiet", "--no-populate-cache", "--no-inject-ephemeral-ctes", "--indirect-selection", "empty")
    try:
        done = run_dbt(project.root, ["compile", *places, *options, "--select", *selected], _TIMEOUT)
    except CannotCheck as error:
        return str(error).rstrip(".")
    with suppress(OSError, ValueError):
        manifest = json.loads((folder / "manifest.json").read_bytes())
        for query, node in _match_nodes(manifest, project, queries).items():
            written = folder / "compiled" / project.name / query.path
            if code := node.get("compiled_code") or (written.is_file() and written.read_text(encoding="utf-8")):
                texts[query] = _to_sql_text(code, node, manifest, query, project)
    if not done.returncode:
        return "dbt did not compile it; it may be disabled for this target"
    lines = (re.sub(r"\x1b\[\d*m|^\S*\d\d:\d\d:\d\d\s+", "", line).strip() for line in done.stdout.splitlines())
    return "`dbt compile` says: " + " ".join(lines).rpartition("Encountered an error:")[2].strip()[:400]


def _match_nodes(manifest: Any, project: Project, queries: Sequence[Query]) -> dict[Query, Any]:
    by_place = {}
    for node in manifest["nodes"].values():
        if node["package_name"] == project.name and node["resource_type"] in _KINDS:
            name = plain_name(node["name"]) if node["resource_type"] == "snapshot" else ""
            by_place[normalise_path(node["original_file_path"]), name] = node
    found = {query: by_place.get((query.path, query.name if query.kind == "snapshot" else "")) for query in queries}
    return {query: node for query, node in found.items() if node}


def _is_current(node: Any, query: Query) -> bool:
    return _normalise_text(node["raw_code"]).strip() == query.source.strip()


def _normalise_text(text: str) -> str:
    return text.lstrip("\ufeff").replace("\r\n", "\n")


def _to_sql_text(code: str, node: Any, manifest: Any, query: Query, project: Project) -> SqlText:
    """Compiled SQL, with its tables renamed to the markers that our own rendering gives them."""
    for cte in node.get("extra_ctes") or ():
        # An ephemeral model is analysed in its own file.
        if cte.get("sql"):
            code = code.replace(cte["sql"], " __ephemeral__ as (select 1)" + "\n" * cte["sql"].count("\n"))
    for unique_id in node["depends_on"]["nodes"]:
        if parent := manifest["sources"].get(unique_id):
            key = relation_key("source", (parent["source_name"], parent["name"]), None, project.name)
        elif parent := manifest["nodes"].get(unique_id):
            key = relation_key("ref", (parent["name"],), parent.get("version"), project.name)
        else:
            continue
        relation = parent.get("relation_name") or f"__dbt__cte__{parent.get('alias') or parent['name']}"
        code = re.sub(rf"(?<!\w){re.escape(relation)}(?!\w)", ".".join(key), code)
    return SqlText(_normalise_text(code), query.source, None)
