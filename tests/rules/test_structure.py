import ast
import sys
from pathlib import Path

import pytest

import dbt_covenant.rules
from dbt_covenant.findings import Place
from dbt_covenant.rules import registry
from dbt_covenant.rules.consumer import list_waivable_rules
from dbt_covenant.rules.registry import all_rules

# An import contract keeps project/ out of rules/. These attributes would lead there through an analysis object.
WAYS_TO_FILES = {"project", "files", "patterns", "glob", "history", "repository", "working", "before", "base", "root"}

NEW_RULE = """
from shop_rules import WORDS

@WORDS.rule("{name}", "warning", summary="Seen.", reason="Why.", remedy="How.")
def check_word(rule, place, word):
    if word == "bad":
        yield rule.finding(place, __name__)
"""


def test_rules_do_not_reach_files_or_git():
    modules = sorted(Path(dbt_covenant.rules.__file__).parent.rglob("*.py"))
    reached = [
        f"{module.name}:{node.lineno}"
        for module in modules
        for node in ast.walk(ast.parse(module.read_bytes()))
        if (isinstance(node, ast.Attribute) and node.attr in WAYS_TO_FILES)
        or (isinstance(node, ast.Name) and node.id == "open")
    ]
    assert modules and reached == []


@pytest.fixture
def family(tmp_path, monkeypatch):
    """A family of its own with two rules, each in a file that nothing lists."""
    monkeypatch.setattr(registry, "_rules", all_rules())
    monkeypatch.syspath_prepend(tmp_path)
    (package := tmp_path / "shop_rules").mkdir()
    (package / "__init__.py").write_text(f"from {registry.__name__} import RuleFamily\nWORDS = RuleFamily(__name__)")
    for name in ("first", "second"):
        (package / f"{name}.py").write_text(NEW_RULE.format(name=f"{name}-word"))
    # Imported out of turn, as when another family uses one of its rules.
    import shop_rules.second

    yield shop_rules.WORDS
    for name in [name for name in sys.modules if name.startswith("shop_rules")]:
        del sys.modules[name]
    registry._import_modules.cache_clear()


def test_a_rule_is_one_decorated_function_in_one_file(family):
    findings = family.run(Place("a.yml"), "bad")
    assert [(each.rule, each.severity) for each in findings] == [("first-word", "warning"), ("second-word", "warning")]
    assert family.run(Place("a.yml"), "good") == []
    assert all_rules()["first-word"].remedy == "How."


def test_a_name_cannot_be_declared_twice(family):
    with pytest.raises(ValueError, match="declared twice"):
        family.rule("second-word", "error", summary="Other.", reason="Why.", remedy="How.")


def test_the_rules_on_consumers_can_be_waived():
    waivable = list_waivable_rules()
    assert {"bypass", "not-analysed", "pin-mismatch", "select-star", "unbranched-enum"} <= waivable.keys()
    assert not {"stale-waiver", "breaking-change", "unit-missing"} & waivable.keys()
