import ast
from collections import defaultdict
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "generator" / "dbt_covenant"


def test_a_class_name_means_one_thing_in_the_whole_package():
    places = defaultdict(list)
    for file in sorted(PACKAGE.rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ClassDef):
                places[node.name].append(f"{file.relative_to(PACKAGE)}:{node.lineno}")
    assert "Contract" in places
    assert {name: found for name, found in places.items() if len(found) > 1} == {}
