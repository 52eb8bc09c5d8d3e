"""SQL that reads text or JSON as a field's type. It gives NULL where a cast would round, cut off or guess."""

from dbt_covenant.contract.members import members_of
from dbt_covenant.contract.model import Field
from dbt_covenant.contract.types import FLOATS, INSTANTS, INTEGERS, NUMBERS
from dbt_covenant.validate.database import ENGINE, quote_name, text
from dbt_covenant.validate.documents import pointer
from dbt_covenant.validate.notation import GROUP_MARKS, YEAR_FIRST, YEAR_LAST, Notation
from dbt_covenant.validate.notation import NUMBERS as NUMBER_PATTERNS

DAY = r"\d{4}-\d\d?-\d\d?"
CLOCK = r"\d\d?:\d\d(:\d\d(\.\d+)?)?"
OFFSET = r" ?(Z|UTC|[+-]\d\d(:?\d\d)?)"
_FLOAT = r"(?i)[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|nan|inf|infinity)"
_NAMED_DAYS = ("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y")
_HALF_DAYS = ("%I:%M %p", "%I:%M:%S %p")
_SPELT = [f"{day} {clock}".strip() for day in ("%Y-%m-%d", *_NAMED_DAYS) for clock in ("", "%H:%M:%S", *_HALF_DAYS)]


def matches(cell: str, pattern: str) -> str:
    return f"regexp_full_match({cell}, {text(pattern)})"


def from_text(cell: str, field: Field, notation: Notation) -> str:
    kind, type = field.type.kind, ENGINE.type(field.type)
    if kind == "string":
        return cell
    if field.type.parts or kind == "json":
        return f"case when json_valid({cell}) then {from_json(f'try_cast({cell} as json)', field)} end"
    if kind == "binary":
        return f"try(from_base64({cell}))"
    if kind == "boolean":
        return f"coalesce(try_cast({cell} as boolean), try_cast(trim({cell}) as boolean))"
    trimmed = f"trim({cell})"
    if kind in NUMBERS:
        places = r"(\.\d+)?" if kind in FLOATS else rf"(\.\d{{0,{field.type.scale}}})?"
        usual = r"-?\d+" if notation.decimal or kind in INTEGERS else rf"-?\d+{places}"
        other = _number(_plain_number(trimmed, notation), field)
    elif kind == "time":
        usual = CLOCK
        spelt = f"cast(try_strptime({trimmed}, {list(_HALF_DAYS)}) as time)"
        other = f"case when {matches(trimmed, CLOCK)} then try_cast({trimmed} as time) else {spelt} end"
    else:
        zoned = rf"{DAY}[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d(:\d\d)?)"
        usual = {"date": DAY, "timestamp": f"{DAY}[T ]{CLOCK}", "timestamptz": zoned}[kind]
        other = _instant(_year_first(trimmed, notation), field)
    # Nearly every cell takes the first branch, which is several times quicker.
    return f"case when {matches(cell, usual)} then try_cast({cell} as {type}) when {cell} is not null then {other} end"


def ambiguity(cell: str, field: Field, notation: Notation) -> str | None:
    """The condition under which a cell that could not be read has two readings, rather than none."""
    if field.type.kind in INSTANTS:
        short_year = matches(f"trim({cell})", r"\d\d?[-/.]\d\d?[-/.]\d\d( .*)?")
        unordered = matches(f"trim({cell})", r"(0?[1-9]|1[0-2])[-/.](0?[1-9]|1[0-2])[-/.]\d{4}([T ].*)?")
        return short_year if notation.dates else f"({short_year} or {unordered})"
    if field.type.kind in NUMBERS and notation.decimal == "ambiguous":
        return matches(f"trim({cell})", r"[+-]?\d{1,3}[.,]\d{3}")
    return None


def _plain_number(cell: str, notation: Notation) -> str:
    if notation.decimal is None:
        return cell
    if notation.decimal == "ambiguous":
        return f"case when not regexp_matches({cell}, '[.,]') then {cell} end"
    plain = f"replace(regexp_replace({cell}, {text(GROUP_MARKS[notation.decimal])}, '', 'g'), ',', '.')"
    words = f"when {matches(cell, '[A-Za-z+-]+')} then {cell}"
    return f"case when {matches(cell, NUMBER_PATTERNS[notation.decimal])} then {plain} {words} end"


def _number(cell: str, field: Field) -> str:
    cast = f"try_cast({cell} as {ENGINE.type(field.type)})"
    if field.type.kind in FLOATS:
        return f"case when {matches(cell, _FLOAT)} then {cast} end"
    exact = matches(cell, rf"[+-]?\d*(\.\d{{0,{field.type.scale}}}0*)?")
    # A spreadsheet turns a long id into 1.23457E+15, so an exponent makes no whole number.
    if field.type.kind not in INTEGERS:
        has_exponent = matches(cell, r"[+-]?[\d.]+[eE][+-]?\d+")
        exact += f" or ({has_exponent} and try_cast({cell} as double) = cast(cast({cast} as varchar) as double))"
    return f"case when {exact} then {cast} end"


def _year_first(cell: str, notation: Notation) -> str:
    cell = rf"regexp_replace({cell}, {text(YEAR_FIRST)}, '\1-\2-\3')"
    order = {"dmy": r"\3-\2-\1", "mdy": r"\3-\1-\2"}.get(notation.dates or "")
    return f"regexp_replace({cell}, {text(YEAR_LAST)}, '{order}')" if order else cell


def _instant(cell: str, field: Field) -> str:
    """A time without an offset is in the field's zone, and one with an offset is moved to it."""
    zone, kind = text(field.timezone or "UTC"), field.type.kind
    local = (
        f"case when {matches(cell, f'{DAY}([T ]{CLOCK})?')} then try_cast({cell} as timestamp) "
        f"when regexp_matches({cell}, '\\d{{4}}') and not regexp_matches({cell}, {text(YEAR_LAST)}) "
        f"then try_strptime({cell}, {_SPELT}) end"
    )
    if kind == "date":
        return f"list_transform([{local}], lambda at_: case when at_ = at_::date then at_::date end)[1]"
    with_seconds = rf"regexp_replace({cell}, '([T ]\d\d?:\d\d)( ?[ZU+-])', '\1:00\2')"
    instant = rf"try_cast(regexp_replace({with_seconds}, ' ([Z+-])', '\1') as timestamptz)"
    moved = (f"timezone({zone}, {instant})", local) if kind == "timestamp" else (instant, f"timezone({zone}, {local})")
    return f"case when {matches(cell, f'{DAY}[T ]{CLOCK}{OFFSET}')} then {moved[0]} else {moved[1]} end"


def from_json(value: str, field: Field) -> str:
    """A container with a fault anywhere inside is NULL as a whole."""
    read = _read(value, field, 0)
    return f"case when not ({_is_faulty(value, field, 0)}) then {read} end" if field.type.parts else read


def _read(value: str, field: Field, depth: int) -> str:
    kind, item = field.type.kind, f"json_{depth}"
    if field.type.parts:
        parts = [_read(inner, member, depth + 1) for inner, member in _list_parts(value, field, item)]
        if kind == "struct":
            members = ", ".join(
                f"{quote_name(name)} := {part}" for name, part in zip(field.type.names, parts, strict=True)
            )
            return f"case when {value} is not null then struct_pack({members}) end"
        if kind == "array":
            return f"list_transform({_items(value, kind)}, lambda {item}: {parts[0]})"
        entry = f"struct_pack(key := {parts[0]}, value := {parts[1]})"
        return f"map_from_entries(list_transform({_items(value, kind)}, lambda {item}: {entry}))"
    if kind == "json":
        return value
    if kind == "boolean":
        return f"case cast({value} as varchar) when 'true' then true when 'false' then false end"
    if kind in (*INTEGERS, *FLOATS):
        return from_text(f"cast({value} as varchar)", field, Notation())
    # JSON has no exact numbers, so a decimal may be written as a string.
    read = from_text(f"json_extract_string({value}, '$')", field, Notation())
    return read if kind == "decimal" else f"case when starts_with({value}, '\"') then {read} end"


def _is_faulty(value: str, field: Field, depth: int) -> str:
    kind, item = field.type.kind, f"json_{depth}"
    if not field.type.parts:
        return f"({value} is not null and {_read(value, field, depth)} is null)"
    inside = " or ".join(_is_faulty(inner, member, depth + 1) for inner, member in _list_parts(value, field, item))
    if kind != "struct":
        inside = f"len(list_filter({_items(value, kind)}, lambda {item}: {inside})) > 0"
    shape = "ARRAY" if kind == "array" else "OBJECT"
    return f"case when {value} is null then false when json_type({value}) <> '{shape}' then true else {inside} end"


def _items(value: str, kind: str) -> str:
    return f"try_cast({value} as json[])" if kind == "array" else f"map_entries(try_cast({value} as map(text, json)))"


def _list_parts(value: str, field: Field, item: str) -> list[tuple[str, Field]]:
    members = members_of(field)
    if field.type.kind == "struct":
        return [(f"nullif(json_extract({value}, {pointer(member.name)}), 'null')", member) for member in members]
    if field.type.kind == "array":
        return [(item, members[0].model_copy(update={"type": field.type.parts[0]}))]
    # A key is always a string, also where it stands for a number.
    is_quoted = members[0].type.kind not in (*NUMBERS, "boolean")
    key = f"to_json({item}.key)" if is_quoted else f"coalesce(try_cast({item}.key as json), to_json({item}.key))"
    return [(key, members[0]), (f"{item}.value", members[1])]
