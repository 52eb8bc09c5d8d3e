"""The column types that `dbt docs generate` found in the warehouse, as far as they are still current."""

import json
from contextlib import suppress
from functools import cached_property

from dbt_covenant.project.dbt_project import DbtProject
from dbt_covenant.project.nodes import Node
from dbt_covenant.project.root import DBT_PROJECT


class WarehouseCatalog:
    """It is current for a file that was last written before it. The JSON is read only when a type is asked for."""

    def __init__(self, project: DbtProject) -> None:
        self.project, self.path = project, f"{project.target_path}/catalog.json"

    @cached_property
    def written_at(self) -> int | None:
        """None if there is none, or if the project's config or macros have changed since."""
        if (written := self._find_time(self.path)) is None:
            return None
        shared = [DBT_PROJECT, *self.project.own_files(self.project.macro_paths, (".sql",))]
        return written if all((self._find_time(path) or 0) <= written for path in shared) else None

    def is_newer_than(self, path: str) -> bool:
        return self.written_at is not None and (self._find_time(path) or 0) <= self.written_at

    def list_types(self, node: Node) -> dict[str, str]:
        """By the column's name in lower case."""
        version = None if node.version is None else f"v{node.version}"
        name = ".".join(filter(None, (node.kind, self.project.name, node.source_name, node.name, version)))
        return self._tables.get(name, {})

    @cached_property
    def _tables(self) -> dict[str, dict[str, str]]:
        # A catalog that is half written, or of another shape, is as good as none.
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            whole = json.loads((self.project.root / self.path).read_bytes())
            return {
                name: {column.lower(): each["type"].lower() for column, each in table["columns"].items()}
                for name, table in (whole.get("nodes", {}) | whole.get("sources", {})).items()
            }
        return {}

    def _find_time(self, path: str) -> int | None:
        with suppress(OSError, ValueError):
            if (file := self.project.root / path).is_file():
                return file.stat().st_mtime_ns
        return None
