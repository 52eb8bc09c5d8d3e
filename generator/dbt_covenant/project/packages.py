"""The list of dbt packages in packages.yml or dependencies.yml, and adding to it without disturbing the rest."""

import codecs
import re
from typing import Any

import yaml

from dbt_covenant.contract.text import decode
from dbt_covenant.findings import CannotCheck
from dbt_covenant.project.dbt_yaml import entries, load_mapping
from dbt_covenant.project.files import Files


def packages_file(files: Files) -> str:
    """dbt refuses a project that has a `packages` key in both files."""
    keeps_packages = "packages" in load_mapping("dependencies.yml", files.read("dependencies.yml"))
    return "dependencies.yml" if keeps_packages else "packages.yml"


def listed_packages(files: Files) -> list[dict[str, Any]]:
    path = packages_file(files)
    return entries(load_mapping(path, files.read(path)).get("packages"))


def with_local_package(path: str, data: bytes, folder: str) -> bytes:
    """The file's content with one more entry, and otherwise as it was typed."""
    before = load_mapping(path, data)
    listed = before.get("packages") or []
    text = decode(data)
    edited = _insert_entry(text if text.endswith("\n") or not text else text + "\n", f"local: {folder}")
    try:
        is_right = load_mapping(path, edited.encode()) == {**before, "packages": [*listed, {"local": folder}]}
    except (CannotCheck, TypeError):
        is_right = False
    if not is_right:
        raise CannotCheck(f"cannot edit {path} safely. Add `- local: {folder}` under `packages:`, and run this again.")
    mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    return mark + edited.replace("\n", "\r\n" if b"\r\n" in data else "\n").encode()


def _insert_entry(text: str, entry: str) -> str:
    root = yaml.compose(text, Loader=yaml.SafeLoader)
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    in_flow = isinstance(root, yaml.MappingNode) and root.flow_style
    key, value = next(((key, value) for key, value in pairs if key.value == "packages"), (None, None))
    if key is None or value is None:
        if root and in_flow:
            return _splice_text(text, root.start_mark.index + 1, f"packages: [{{{entry}}}]" + (", " if pairs else ""))
        return f"{text}packages:\n  - {entry}\n"
    if isinstance(value, yaml.SequenceNode) and value.value:
        end = _end(value.value[-1])
        if value.flow_style:
            return _splice_text(text, end, f", {{{entry}}}")
        dash = re.compile(r"^ *- *", re.MULTILINE).search(text, key.end_mark.index)
        return _splice_text(text, text.index("\n", end - 1) + 1, f"{dash[0].rstrip() if dash else '-'} {entry}\n")
    head, tail = text[: value.start_mark.index].rstrip(" "), text[value.end_mark.index :]
    if in_flow:
        return f"{head} [{{{entry}}}]{tail}"
    return head + tail.replace("\n", f"\n{' ' * key.start_mark.column}  - {entry}\n", 1)


def _end(node: yaml.Node) -> int:
    """Where a node's own text ends. PyYAML's end mark of a block lies after the comments that follow it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        return _end(node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1])
    return int(node.end_mark.index)


def _splice_text(text: str, index: int, addition: str) -> str:
    return text[:index] + addition + text[index:]
