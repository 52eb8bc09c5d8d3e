"""Lists the keys of an ODCS document that were not read into any contract."""

from dbt_covenant.contract.model import Contract, Field, KeyPath
from dbt_covenant.contract.odcs_origin import OWN
from dbt_covenant.contract.shapes import record_of
from dbt_covenant.contract.suggestions import closest
from dbt_covenant.formats.odcs.source import OdcsNode, OdcsSource

# Keys that describe, and promise nothing about the rows.
_DESCRIPTIVE = """
    authoritativeDefinitions businessImpact businessName context contractCreatedTs criticalDataElement customProperties
    dataGranularityDescription dataProduct description dimension domain driver encryptedName examples label limitations
    members method name partitionKeyPosition partitioned physicalName physicalType price purpose roles schedule
    scheduler servers slaDefaultElement support synonyms tags team tenant transformDescription transformLogic
    transformSourceObjects usage vendor
"""
_READ = """
    classification enum items logicalType logicalTypeOptions primaryKey primaryKeyPosition properties quality
    relationships required schema slaProperties status unique version
"""
_ONE_BY_ONE = ("quality", "slaProperties", "customProperties", "logicalTypeOptions", "relationships")
_OFF_BY_DEFAULT = ("partitioned", "criticalDataElement", "deprecated", "uniqueItems")


def list_leftovers(source: OdcsSource) -> None:
    entered = {path[:length] for path in source.taken for length in range(len(path))}
    _visit(source.root, entered | {()}, frozenset(_DESCRIPTIVE.split()))


def _visit(node: OdcsNode, entered: set[KeyPath], descriptive: frozenset[str]) -> None:
    if node.path in node.source.taken or _says_nothing(node):
        return
    if node.path in entered or (node.path[-1] in _ONE_BY_ONE and node.children):
        for child in node.children:
            _visit(child, entered, descriptive)
    elif node.key == "customProperties" and _is_ours(node):
        node.skip(f"it takes effect under the custom property `{OWN}`")
    elif node.key in descriptive:
        node.document_only()
    else:
        meant = None if "logicalTypeOptions" in node.path else closest(node.key, _READ.split())
        node.skip(f"did you mean `{meant}`?" if meant not in (None, node.key) else "")


def _says_nothing(node: OdcsNode) -> bool:
    return (
        node.raw in (None, "", [], {}, {"value": None})
        or node.key == "id"
        or (node.key in _OFF_BY_DEFAULT and node.word == "false")
        or (node.key, node.text) in (("partitionKeyPosition", "-1"), ("minItems", "0"), ("minProperties", "0"))
    )


def _is_ours(custom: OdcsNode) -> bool:
    keys = record_of(Field if "properties" in custom.path else Contract).keys
    return custom["property"].text in keys.keys() - {"name", "description", "type", "version", "owner", "schema"}
