"""What generated nodes say about their contract in dbt's manifest."""

import re
from typing import Any

from dbt_covenant.contract.model import Contract


def contract_meta(contract: Contract) -> dict[str, Any]:
    meta = {"contract": contract.name, "contract_version": str(contract.version), "owner": contract.owner.team}
    if contract.owner.contact:
        meta["contact"] = escape_script_end(contract.owner.contact)
    return meta


def escape_script_end(words: str) -> str:
    """Break up `</script` and `<!--` with a zero-width space: static dbt docs hold the manifest in a script element."""
    return re.sub(r"(?i)<(?=/script|!--)", "<\u200b", words)
