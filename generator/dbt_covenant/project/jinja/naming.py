"""How dbt names a relation when the project has no macro of its own for it."""

from collections.abc import Callable
from typing import Any


def naming_macros(target: Callable[[], Any]) -> dict[str, Callable[..., object]]:
    """dbt's own macros, by the names under which a project's macros can call them."""

    def database(custom_database_name: object = None, node: object = None) -> object:
        return target()["database"] if custom_database_name is None else custom_database_name

    def schema(custom_schema_name: object = None, node: object = None) -> object:
        default = target()["schema"]
        return default if custom_schema_name is None else f"{default}_{str(custom_schema_name).strip()}"

    def schema_for_env(custom_schema_name: object = None, node: object = None) -> object:
        is_custom = target()["name"] == "prod" and custom_schema_name is not None
        return str(custom_schema_name).strip() if is_custom else target()["schema"]

    def alias(custom_alias_name: object = None, node: Any = None) -> object:
        if custom_alias_name:
            return str(custom_alias_name).strip()
        return f"{node['name']}_v{node['version'].replace('.', '_')}" if node["version"] else node["name"]

    usual = {"generate_database_name": database, "generate_schema_name": schema, "generate_alias_name": alias}
    defaults = {f"default__{name}": macro for name, macro in usual.items()}
    return {**usual, **defaults, "generate_schema_name_for_env": schema_for_env}
