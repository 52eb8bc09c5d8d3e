"""How dbt chooses between the versions of a macro for different adapters."""

_PARENT_ADAPTERS = {"redshift": "postgres", "databricks": "spark", "sqlserver": "fabric", "synapse": "fabric"}


def dispatch_order(macro: str, adapter: str) -> list[str]:
    """The names of the macros that dbt's `dispatch` looks for, in its order."""
    return [f"{prefix}__{macro}" for prefix in (adapter, _PARENT_ADAPTERS.get(adapter), "default") if prefix]
