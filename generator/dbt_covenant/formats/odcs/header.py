"""What an ODCS document says of all its objects, and the names that each of them takes."""

import re

from dbt_covenant.contract.document import show_text
from dbt_covenant.formats.odcs.draft import Draft, own_keys
from dbt_covenant.formats.odcs.source import OdcsNode

_STATUSES = {
    **{status: status for status in ("candidate", "observed", "deprecated", "retired")},
    **dict.fromkeys(("draft", "proposed", "development", "indevelopment"), "draft"),
    **dict.fromkeys(("active", "current", "production", "live", "published", "approved"), "active"),
}
_KINDS = {"topic": "event", "stream": "event", "event": "event", "api": "api", "endpoint": "api"}


def identifier(text: str) -> str:
    name = re.sub(r"\W+", "_", text, flags=re.ASCII)
    return f"_{name}" if name[:1].isdigit() else name


def contract_name(table: OdcsNode) -> str:
    return own_keys(table)["contract"].text or identifier(table["name"].text)


def read_header(root: OdcsNode, contract: Draft) -> bool:
    """Read the keys of the contract as a whole. Returns whether `from` had to be assumed."""
    table = contract.node

    def own_key(key: str) -> OdcsNode:
        return own_keys(table)[key] or own_keys(root)[key]

    contract.put("contract", table["name"].take(), identifier(table["name"].text))
    if table["physicalName"].text:
        contract.put("model", table["physicalName"].take(), identifier(table["physicalName"].text.split(".")[-1]))
    table["logicalType"].take()
    if kind := _KINDS.get(table["physicalType"].take().word):
        contract.put("kind", table["physicalType"], kind)
    for description in (table["description"], root["description"]["purpose"], root["description"]):
        if contract.get("description") in (None, description.raw):
            contract.copy("description", description)
    contract.copy("limitations", root["description"]["limitations"])
    if not own_key("version"):
        _read_version(root["version"].take(), contract)
    _read_status(root["status"].take(), contract)
    _read_owner(root, contract, is_stated=bool(own_key("owner").text or own_key("owner")["team"]))
    if own_key("from") or (own_key("kind").word or kind or "table") != "table":
        return False
    name = table["physicalName"] if "model" in contract else table["name"]
    model = own_key("model").text or contract.get("model") or contract.get("contract")
    contract.put("from", name, f"ref('{model}')")
    if own_key("contract") and "model" not in contract:
        contract.put("model", name, model)
    return True


def _read_version(written: OdcsNode, contract: Draft) -> None:
    match = re.search(r"\d{1,9}(?:\.\d{1,9}){0,2}", written.text, re.ASCII)
    version = match[0] if match else "1.0.0"
    if written.text.lower().removeprefix("v") != version:
        lack = f"{show_text(written.text)} is not a semantic version" if written.text else "there is no `version`"
        written.assume(f"{lack}, so it is read as {version}", "Write major, minor and patch, like `version: 1.0.0`.")
    contract.put("version", written, version)


def _read_status(written: OdcsNode, contract: Draft) -> None:
    if written.text and written.word not in _STATUSES:
        message = f"the status {show_text(written.text)} is not known, so it is read as active"
        written.assume(message, "Write `draft`, `active`, `deprecated` or `retired`.")
    contract.put("status", written, _STATUSES.get(written.word, "active"))


def _read_owner(root: OdcsNode, contract: Draft, is_stated: bool) -> None:
    team, custom = root["team"], root.custom("owner")
    members = [member for member in list(team) or team["members"] if not member["dateOut"]]
    members.sort(key=lambda member: "owner" not in member["role"].word)
    person = members[0] if members else team["members"]
    named = next(
        (node for node in (team["name"], custom["value"], person["name"], person["username"]) if node.text), None
    )
    owner = contract.part("owner", named or team)
    if named:
        owner.put("team", named, named.text)
        (custom if named.raw is custom["value"].raw else team["name"]).take()
    elif not is_stated:
        owner.put("team", team, "unknown")
        help = "Add `team: {name: checkout}`, or before version 3.1 `team: [{username: checkout, role: owner}]`."
        team.assume("no team is named, so failures give the owner as `unknown`", help)
    channels = sorted(root["support"], key=lambda channel: channel["scope"].word in ("announcements", "notifications"))
    if channels and channels[0]["channel"].text:
        url = channels[0].take()["url"].text
        contact = url.removeprefix("mailto:") if url.startswith("mailto:") else channels[0]["channel"].text
        owner.put("contact", channels[0], contact)
    elif "@" in person["username"].text and person["username"].text != owner.get("team"):
        owner.put("contact", person["username"], person["username"].text)
