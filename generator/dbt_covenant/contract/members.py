"""The direct parts of a struct, an array or a map, including those that `members` does not mention."""

from dbt_covenant.contract.model import Field


def members_of(field: Field) -> list[Field]:
    """A struct's members, an array's item, or a map's key and value."""
    type = field.type
    if type.kind == "struct":
        written = {member.name: member for member in field.members}
        return [written.get(name) or Field(name=name, type=part) for name, part in type.members.items()]
    if type.kind == "map":
        return [Field(name="key", type=type.parts[0], required=True), Field(name="value", type=type.parts[1])]
    if type.kind != "array":
        return []
    if type.parts[0].kind == "struct":
        return [Field(name="item", type=type.parts[0], members=field.members)]
    return list(field.members) or [Field(name="item", type=type.parts[0])]
