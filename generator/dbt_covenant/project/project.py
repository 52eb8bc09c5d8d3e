"""A dbt project and its contracts. Everything is read on first use, through `Files`."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from dbt_covenant.contract.dialects import DIALECTS, dialect_named
from dbt_covenant.contract.model import Contract
from dbt_covenant.contract.settings import Settings, read_settings
from dbt_covenant.contract.text import Undecodable, decode
from dbt_covenant.findings import CannotCheck, Finding, Place
from dbt_covenant.formats.reader import read_contracts
from dbt_covenant.project.dbt_yaml import Unrenderable, entries, load_mapping, mapping, rendered, rendered_if_possible
from dbt_covenant.project.files import DiskFiles, Files, Unreadable, normalised
from dbt_covenant.project.generated import is_generated
from dbt_covenant.project.patterns import matching
from dbt_covenant.project.profile import dbt_setting, default_target
from dbt_covenant.project.root import DBT_PROJECT, SETTINGS, find_root

_YAML = (".yml", ".yaml")
_REF = re.compile(r"""\bref\s*\(\s*(?:['"][^'"]*['"]\s*,\s*)?['"]([^'"]+)['"]""")
JINJA_EXTENSIONS = ("jinja2.ext.do", "jinja2.ext.loopcontrols")
JINJA_COMMENT = re.compile(r"\{#.*?(?:#\}|\Z)", re.DOTALL)
_SNAPSHOT = re.compile(r"\{%-?\s*snapshot\s+(\w+)")


class Project:
    def __init__(self, root: Path, files: Files, dialect: str | None = None) -> None:
        self.root = root
        self.files = files
        self._dialect = dialect

    def text(self, path: str) -> str:
        data = self.files.read(path)
        if data is None:
            raise Unreadable(path, "there is no such file")
        try:
            return decode(data)
        except Undecodable as error:
            raise Unreadable(path, str(error)) from error

    def glob(self, pattern: str) -> list[str]:
        return matching(self.files, pattern)

    @cached_property
    def settings(self) -> Settings:
        return self._settings[0]

    @cached_property
    def settings_findings(self) -> list[Finding]:
        return self._settings[1]

    @cached_property
    def settings_file(self) -> str | None:
        return next((path for path in (SETTINGS, "covenant.yaml") if self.files.read(path) is not None), None)

    @cached_property
    def contracts_dir(self) -> str:
        return normalised(self.settings.paths.contracts)

    @cached_property
    def contracts(self) -> list[Contract]:
        return sorted(self._contracts[0], key=lambda contract: (contract.name, contract.major))

    @cached_property
    def findings(self) -> list[Finding]:
        """What went wrong in reading the settings and the contracts."""
        return [*self.settings_findings, *self.contract_findings]

    @cached_property
    def contract_findings(self) -> list[Finding]:
        return self._contracts[1]

    @cached_property
    def dialect(self) -> str:
        return self.known_dialect or "duckdb"

    @cached_property
    def known_dialect(self) -> str | None:
        return self._dialect or self.settings.dialect or dialect_named(self.target.get("type", ""))

    @cached_property
    def is_dbt_project(self) -> bool:
        return self.files.read(DBT_PROJECT) is not None

    @cached_property
    def name(self) -> str:
        return str(self._value("name", self.root.name))

    @cached_property
    def target(self) -> dict[str, str]:
        profile = dbt_setting("PROFILE") or rendered_if_possible(self.config.get("profile", ""))
        return default_target(self.root, str(profile))

    @cached_property
    def vars(self) -> dict[str, Any]:
        """The vars that the project's own models see. One that only dbt can render, such as a `ref`, stays text."""
        written = mapping(self.config.get("vars"))
        visible = {**written, **mapping(written.get(self.name))}
        return {name: rendered_if_possible(value, {"target": self.target}) for name, value in visible.items()}

    @cached_property
    def model_paths(self) -> list[str]:
        return self._paths("model-paths", "models")

    @cached_property
    def seed_paths(self) -> list[str]:
        return self._paths("seed-paths", "seeds")

    @cached_property
    def snapshot_paths(self) -> list[str]:
        return self._paths("snapshot-paths", "snapshots")

    @cached_property
    def analysis_paths(self) -> list[str]:
        return self._paths("analysis-paths", "analyses")

    @cached_property
    def macro_paths(self) -> list[str]:
        return self._paths("macro-paths", "macros")

    @cached_property
    def test_paths(self) -> list[str]:
        return self._paths("test-paths", "tests")

    @cached_property
    def target_path(self) -> str:
        return normalised(dbt_setting("TARGET_PATH") or str(self._value("target-path", "target")))

    @cached_property
    def packages_path(self) -> str:
        return normalised(str(self._value("packages-install-path", "dbt_packages")))

    @cached_property
    def published_dir(self) -> str:
        return normalised(self.settings.paths.published or f"{next(iter(self.model_paths), 'models')}/published")

    @cached_property
    def tests_dir(self) -> str:
        return normalised(self.settings.paths.tests or f"{next(iter(self.test_paths), 'tests')}/published")

    @cached_property
    def models(self) -> dict[str, str]:
        """The file of each of the user's own models, seeds and snapshots, by the name that `ref` takes."""
        found = {_stem(path): path for path in self.own_files(self.seed_paths, (".csv",))} | self._model_files
        for path in self.own_files(self.snapshot_paths, (".sql",)):
            found |= dict.fromkeys(_SNAPSHOT.findall(self.lenient_text(path)), path)
        found |= {str(entry["name"]): path for path, entry in self.described("snapshots", "relation")}
        return found | {name: path for (name, version), path in self.versions.items() if version is None}

    @cached_property
    def versions(self) -> dict[tuple[str, str | None], str]:
        """The files of versioned models by name and version, where None is the latest."""
        found: dict[tuple[str, str | None], str] = {}
        for _, entry in self.described("models", "versions"):
            name = str(entry["name"])
            stems = {str(each.get("v")): each.get("defined_in") for each in entries(entry["versions"])}
            latest = str(entry.get("latest_version"))
            latest = latest if latest in stems else max(stems, key=_version_order, default="")
            for version, stem in stems.items():
                places = [str(stem or f"{name}_v{version}"), *[name] * (version == latest)]
                if path := next(filter(None, map(self._model_files.get, places)), None):
                    found[name, version] = path
            if (name, latest) in found:
                found[name, None] = found[name, latest]
        return found

    @cached_property
    def _model_files(self) -> dict[str, str]:
        return {_stem(path): path for path in self.own_files(self.model_paths, (".sql", ".py"))}

    @cached_property
    def sources(self) -> set[tuple[str, str]]:
        return {
            (str(rendered_if_possible(source["name"])), str(rendered_if_possible(table.get("name"))))
            for _, source in self.described("sources")
            for table in entries(source.get("tables"))
        }

    @cached_property
    def groups(self) -> set[str]:
        return {str(group["name"]) for _, group in self.described("groups")}

    @cached_property
    def refs(self) -> dict[str, set[str]]:
        """The names that each of the user's models passes to `ref` as literals."""
        return {
            name: set(_REF.findall(JINJA_COMMENT.sub("", self.lenient_text(path))))
            if path.lower().endswith((".sql", ".py"))
            else set()
            for name, path in self.models.items()
        }

    @cached_property
    def _settings(self) -> tuple[Settings, list[Finding]]:
        path = self.settings_file
        return read_settings(path, self.files.read(path) or b"") if path else (Settings(), [])

    @cached_property
    def _contracts(self) -> tuple[list[Contract], list[Finding]]:
        contracts, findings = [], []
        for path in self.files.walk(self.contracts_dir):
            if not path.lower().endswith(_YAML):
                continue
            try:
                if (data := self.files.read(path)) is None:
                    raise Unreadable(path, "it is a link to nothing")
            except Unreadable as error:
                message, remedy = f"the file cannot be read: {error.reason}", "Repair it, or move it elsewhere."
                findings.append(Finding("invalid-contract", Place(path), message, remedy))
                continue
            read, faults = read_contracts(path, data)
            contracts += read
            findings += faults
        return contracts, findings

    @cached_property
    def config(self) -> dict[str, Any]:
        return load_mapping(DBT_PROJECT, self.files.read(DBT_PROJECT))

    def check_config(self) -> None:
        """Raises `CannotCheck` if dbt_project.yml does not tell what the project is called and where its SQL is."""
        _ = self.name, self.packages_path, self.model_paths, self.seed_paths, self.snapshot_paths
        _ = self.analysis_paths, self.macro_paths, self.test_paths, self.target_path, self.vars

    def _value(self, key: str, default: object) -> Any:
        written = self.config.get(key)
        return default if written is None else self._rendered(key, written)

    def _rendered(self, key: str, value: object) -> Any:
        try:
            return rendered(value, {"target": self.target})
        except Unrenderable as error:
            raise CannotCheck(f"{DBT_PROJECT}: cannot work out `{key}`: {error}") from error

    def _paths(self, key: str, default: str) -> list[str]:
        paths = self._value(key, [default])
        if not isinstance(paths, list):
            raise CannotCheck(f'{DBT_PROJECT}: `{key}` must be a list of folders, such as ["{default}"]')
        return [normalised(str(self._rendered(key, path))) for path in paths]

    @cached_property
    def _is_ignored(self) -> Callable[[str], bool]:
        if not (patterns := self.lenient_text(".dbtignore")):
            return lambda path: False

        import pathspec

        try:
            return pathspec.GitIgnoreSpec.from_lines(patterns.splitlines()).match_file
        except ValueError as error:
            raise CannotCheck(f".dbtignore: {error}") from error

    def own_files(self, directories: Iterable[str], endings: tuple[str, ...]) -> Iterator[str]:
        """The files that dbt reads and Covenant did not write."""
        outputs = (f"{self.published_dir}/", f"{self.tests_dir}/")
        for directory in directories:
            for path in self.files.walk(directory):
                if not path.lower().endswith(endings) or self._is_ignored(path):
                    continue
                if not (path.startswith(outputs) and is_generated(self.files.read(path) or b"")):
                    yield path

    @cached_property
    def _property_texts(self) -> dict[str, str]:
        directories = (*self.model_paths, *self.seed_paths, *self.snapshot_paths, *self.analysis_paths)
        return {path: self.lenient_text(path) for path in self.own_files((*directories, *self.macro_paths), _YAML)}

    def described(self, section: str, having: str = "name", *nested: str) -> Iterator[tuple[str, dict[str, Any]]]:
        """The named entries of one top-level section in the user's YAML. Only files that may hold one are parsed."""
        keys = [re.compile(rf"""{key}['"]?\s*:""") for key in (section, having, *nested)]
        for path, text in self._property_texts.items():
            if not all(key.search(text) for key in keys):
                continue
            try:
                described = entries(load_mapping(path, text.encode()).get(section))
            except CannotCheck:
                # dbt reports a broken file of its own, and it need have nothing to do with any contract.
                continue
            yield from ((path, entry) for entry in described if "name" in entry and having in entry)

    def lenient_text(self, path: str) -> str:
        try:
            return self.text(path)
        except Unreadable:
            return ""


def load_project(project_dir: Path | None = None, dialect: str | None = None) -> Project:
    """The project in a folder, or else the one that the working directory is in."""
    known = dialect_named(dialect) if dialect else None
    if dialect and not known:
        raise CannotCheck(f"unknown dialect `{dialect}`. Use one of: {', '.join(sorted(DIALECTS))}")
    root = find_root(project_dir)
    return Project(root, DiskFiles(root), known)


def _version_order(version: str) -> tuple[float, str]:
    return (float(version), "") if re.fullmatch(r"\d+(\.\d+)?", version) else (float("inf"), version)


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]
