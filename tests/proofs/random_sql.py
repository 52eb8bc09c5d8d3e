"""A help desk's tables, small databases that keep their tests, and random queries over them that DuckDB can run."""

from datetime import datetime
from itertools import count
from random import Random
from typing import NamedTuple

import duckdb


class Column(NamedTuple):
    name: str
    type: str
    is_required: bool = False
    is_unique: bool = False
    values: tuple = ()
    parent: tuple[str, str] | None = None


ACCOUNT, TICKET = ("accounts", "account_id"), ("tickets", "ticket_id")
TABLES = {
    "accounts": [
        Column("account_id", "bigint", True, True),
        Column("plan", "varchar", True, values=("free", "pro")),
        Column("email", "varchar", is_unique=True),
        Column("region", "varchar", values=("north", "south")),
        Column("score", "bigint"),
    ],
    "tickets": [
        Column("ticket_id", "bigint", True, True),
        Column("account_id", "bigint", True, parent=ACCOUNT),
        Column("state", "varchar", True, values=("open", "held", "closed")),
        Column("agent_id", "bigint", parent=ACCOUNT),
        Column("minutes", "bigint", True),
        Column("opened_at", "timestamp", True),
        Column("is_urgent", "boolean", True),
    ],
    "replies": [
        Column("ticket_id", "bigint", True),
        Column("seq", "bigint", True),
        Column("author", "varchar", True),
        Column("stars", "bigint", values=(1, 2, 3)),
        Column("sent_at", "timestamp"),
    ],
    "clicks": [Column("ticket_id", "bigint"), Column("page", "varchar"), Column("is_bot", "boolean")],
}
COMBINATIONS = {"replies": ("ticket_id", "seq")}
_VALUES = {
    "bigint": (0, 1, 2, 3, -1, 11),
    "varchar": ("a", "A", "", "pro", "1", "01", "a-a", "-"),
    "timestamp": (datetime(2024, 1, 1), datetime(2024, 1, 1, 9), datetime(2025, 2, 1)),
    "boolean": (True, False),
}
_LITERALS = {
    "bigint": ("0", "1", "1", "2", "3"),
    "varchar": ("'a'", "'pro'", "'free'", "'open'", "'held'", "'north'", "''", "'1'", "'PRO'"),
    "timestamp": ("timestamp '2024-01-01'",),
    "boolean": ("true", "false"),
}
# Each letter in braces is an expression: an integer, a text, a time, a condition, or the type that is being made.
_TYPES = {"i": "bigint", "s": "varchar", "t": "timestamp", "b": "boolean"}
_OF_ANY_TYPE = """
    coalesce({x}, {x}); coalesce({x}, {x}); nullif({x}, {x}); greatest({x}, {x}); least({x}, {x}); if({b}, {x}, {x});
    case when {b} then {x} end; case when {b} then {x} else {x} end; case when {b} then {x} when {b} then {x} end;
    case {s} when 'free' then {x} when 'pro' then {x} end; case {i} when 1 then {x} else {x} end
"""
_OF_TYPE = {
    "bigint": """
        ({i} + {i}); ({i} + 1); ({i} * 2); ({i} * {i}); ({i} - {i}); (- {i}); abs({i}); ({i} % 2); ({i} // 2);
        ({i} // {i}); cast({i} / 2 as bigint); cast({i} as integer); cast({b} as integer); try_cast({s} as bigint);
        length({s}); extract(year from {t}); date_diff('day', {t}, {t}); sign({i})
    """,
    "varchar": """
        upper({s}); lower({s}); trim({s}); left({s}, 1); replace({s}, 'a', {s}); cast({i} as varchar); md5({s});
        ({s} || {s}); ({i} || '-' || {s}); ({i} || '-' || {i}); ({s} || '-' || {s}); concat({s}, {s}); ('x' || {s});
        concat({i}, '-', {i}); concat('x', {s}); concat_ws('-', {i}, {s}); concat_ws({s}, {i}, {i}); md5({s} || 'x');
        md5({i} || '|' || {s}); md5(concat({i}, '|', {s})); strftime({t}, '%Y'); substring({s}, {i}, 1);
        md5(coalesce(cast({i} as varchar), '_null_') || '|' || coalesce(cast({s} as varchar), '_null_'));
        split_part({s}, '-', 2); cast({b} as varchar)
    """,
    "timestamp": "date_trunc('day', {t}); ({t} + interval 1 day); cast(cast({t} as date) as timestamp)",
    "boolean": """
        ({b} and {b}); ({b} and {b}); ({b} or {b}); ({b} or {b}); (not {b}); ({i} = {i}); ({i} = 1); ({s} = {s});
        ({s} = 'pro'); ({s} <> 'open'); ({i} < {i}); ({i} <= 1); ({i} <> {i}); ({t} < {t}); ({i} is null);
        ({s} is null); ({i} is not null); ({s} is not null); ({b} is true); ({b} is not false); ({s} like 'p%');
        ({s} not like 'p%'); ({s} in ('open', 'pro', 'a')); ({s} not in ('held', 'free')); ({i} in (1, {i}));
        ({i} not in (2, {i})); ({i} between 1 and {i}); ({i} is distinct from {i}); ({s} is not distinct from {s})
    """,
}
_FORMS = {kind: [each.strip() for each in f"{forms};{_OF_ANY_TYPE}".split(";")] for kind, forms in _OF_TYPE.items()}
_FRAMES = (
    *("", "", "", " rows between 1 preceding and 1 preceding", " rows between 1 following and 2 following"),
    *(" rows 1 preceding", " rows between unbounded preceding and unbounded following exclude current row"),
)
_JOINS = ("inner", "inner", "left", "left", "left", "right", "full", "full", "semi", "anti", "cross", "lateral")


def make_rows(random: Random, sizes: tuple[int, ...]) -> dict[str, list[tuple]]:
    """Few values are drawn from, so that NULLs, duplicates and matches are all common."""
    tables = {}
    for table, columns in TABLES.items():
        rows, choices = [], [_list_choices(random, column, tables) for column in columns]
        for _ in range(random.choice(sizes) if all(choices) else 0):
            row = {column.name: random.choice(each) for column, each in zip(columns, choices, strict=True)}
            if rows and random.random() < 0.4:
                row |= {c.name: rows[-1][c.name] for c in columns if not c.is_unique and random.random() < 0.9}
            if not any(_breaks_key(table, row, other) for other in rows):
                rows.append(row)
        tables[table] = rows
    return {table: [tuple(row.values()) for row in rows] for table, rows in tables.items()}


def _list_choices(random, column, tables):
    if column.parent:
        values = [row[column.parent[1]] for row in tables[column.parent[0]]]
    else:
        values = [*(column.values or _VALUES[column.type])]
        values = values if column.is_unique or column.values else values[: random.choice((3, 4, 8))]
    return values if column.is_required else [*values, *[None] * (1 + len(values) // 3)]


def _breaks_key(table, row, other):
    keys = [(column.name,) for column in TABLES[table] if column.is_unique]
    keys += [COMBINATIONS[table]] if table in COMBINATIONS else []
    return any(all(row[name] is not None and row[name] == other[name] for name in key) for key in keys)


def make_databases(seed: int, sizes: list[tuple[int, ...]]) -> list[duckdb.DuckDBPyConnection]:
    """A cursor on each database. Each of its tables tries to have one of the given numbers of rows."""
    random, connection, cursors = Random(seed), duckdb.connect(config={"threads": 1}), []
    for number, each in enumerate(sizes):
        cursors.append(cursor := connection.cursor())
        cursor.execute(f"create schema db{number}; use db{number}; set error_on_division_by_zero = false")
        # Planning costs more than running does on so few rows.
        cursor.execute("pragma disable_optimizer")
        for table, rows in make_rows(random, each).items():
            cursor.execute(f"create table {table} ({', '.join(f'{c.name} {c.type}' for c in TABLES[table])})")
            if rows:
                values = ", ".join(f"({', '.join(map(_write_literal, row))})" for row in rows)
                cursor.execute(f"insert into {table} values {values}")
    return cursors


def _write_literal(value):
    return "null" if value is None else f"'{value}'"


class Query(NamedTuple):
    """The SQL of a query or the name of a table, and the type of each of its columns."""

    sql: str
    columns: dict[str, str]


class Models(NamedTuple):
    """Each model reads those before it by their names. The last one is the result."""

    queries: dict[str, Query]

    @property
    def sql(self) -> str:
        *upstream, (_, last) = self.queries.items()
        steps = ", ".join(f"{name} as ({query.sql})" for name, query in upstream)
        return f"with {steps} select * from ({last.sql})" if steps else last.sql


def make_models(seed: int) -> Models:
    writer, queries = _Writer(Random(seed)), {}
    for number in range(writer.random.choice((1, 1, 1, 1, 2, 2, 3))):
        query = queries[f"model{number}"] = writer.write_query(
            writer.random.choice((0, 0, 1, 1, 2)) if not number else 0
        )
        writer.latest = Query(f"model{number}", query.columns)
    return Models(queries)


class _Writer:
    """A scope is a mapping from each column, as a query names it, to its type."""

    def __init__(self, random):
        self.random, self.numbers, self.latest = random, count(), None

    def happens(self, chance):
        return self.random.random() < chance

    def make_name(self, prefix):
        return f"{prefix}{next(self.numbers)}"

    def pick_columns(self, scope, most):
        return self.random.sample([*scope], min(len(scope), self.random.randint(1, most)))

    def pick_type(self, scope):
        return self.random.choice([*scope.values()] or ["bigint"])

    def write_value(self, scope, kind, depth):
        if depth > 0:
            form = self.random.choice(_FORMS[kind])
            while (start := form.find("{")) >= 0:
                wanted = _TYPES.get(form[start + 1], kind)
                value = self.write_value(scope, wanted, self.random.randint(0, depth - 1))
                form = form[:start] + value + form[start + 3 :]
            return form
        columns = [name for name, each in scope.items() if each == kind]
        if kind == "boolean" and scope and self.happens(0.6):
            return f"({self.write_test(scope)})"
        if columns and self.happens(0.8):
            return self.random.choice(columns)
        return f"cast(null as {kind})" if self.happens(0.05) else self.random.choice(_LITERALS[kind])

    def write_test(self, scope):
        column = self.random.choice([*scope])
        literal = self.random.choice(_LITERALS[scope[column]])
        tests = ("is null", "is not null", *(f"{operator} {literal}" for operator in ("=", "=", "<>", ">", "<=")))
        return f"{column} {self.random.choice(tests)}"

    def write_condition(self, scope):
        if self.happens(0.12):
            inner, joined = self.write_table(0)
            column = self.random.choice([*joined])
            tests = (
                f"exists (select 1 from {inner} where {self.write_equality(scope, joined)})",
                f"{self.write_value(scope, joined[column], 0)} in (select {column} from {inner})",
            )
            return f"({self.random.choice(('', 'not '))}{self.random.choice(tests)})"
        if self.happens(0.4):
            return self.write_test(scope)
        return self.write_value(scope, "boolean", self.random.choice((1, 1, 2)))

    def write_equality(self, left, right):
        pairs = [(a, b) for a in left for b in right if left[a] == right[b]]
        keys = [(a, b) for a, b in pairs if a.endswith("_id") and b.endswith("_id")]
        alike = [(a, b) for a, b in keys if a.split(".")[-1] == b.split(".")[-1]]
        if not pairs:
            return "true"
        one, other = self.random.choice(self.random.choice([each for each in (pairs, keys, alike, alike) if each]))
        if self.happens(0.1):
            one = self.write_value({one: left[one]}, left[one], 1)
        if self.happens(0.1):
            other = self.write_value({other: right[other]}, right[other], 1)
        return f"{one} {'is not distinct from' if self.happens(0.08) else '='} {other}"

    def write_table(self, depth):
        alias = self.make_name("t")
        if self.latest and self.happens(0.7):
            table = self.latest
        elif depth > 0 and self.happens(0.7):
            query = self.write_query(depth - 1)
            table = Query(f"({query.sql})", query.columns)
        elif self.happens(0.06):
            kinds = {self.make_name("c"): kind for kind in ("bigint", "varchar")}
            rows = (", ".join(self.write_value({}, kind, 0) for kind in kinds.values()) for _ in range(3))
            text = f"(values ({'), ('.join(rows)})) as {alias}({', '.join(kinds)})"
            return text, {f"{alias}.{name}": kind for name, kind in kinds.items()}
        else:
            name = self.random.choice([*TABLES, "accounts", "tickets"])
            table = Query(name, {column.name: column.type for column in TABLES[name]})
        return f"{table.sql} as {alias}", {f"{alias}.{name}": kind for name, kind in table.columns.items()}

    def write_from(self, depth):
        text, scope = self.write_table(depth)
        for number in range(self.random.choice((0, 0, 1, 1, 1, 2))):
            kind = self.random.choice(_JOINS)
            join, added = (
                self.write_lateral(scope) if kind == "lateral" else self.write_join(kind, scope, depth, not number)
            )
            text, scope = f"{text} {join}", scope if kind in ("semi", "anti") else scope | added
        return text, scope

    def write_join(self, kind, scope, depth, may_use_names):
        table, added = self.write_table(depth)
        if kind == "cross":
            return f"cross join {table}", added
        own = {name.split(".")[-1] for name in scope}
        shared = [name for name in added if name.split(".")[-1] in own]
        if shared and may_use_names and self.happens(0.3):
            name = shared[0].split(".")[-1]
            return f"{kind} join {table} using ({name})", added | {name: added[shared[0]]}
        condition = self.write_equality(scope, added)
        if self.happens(0.35):
            other = (
                self.write_equality(scope, added)
                if self.happens(0.4)
                else self.write_value(scope | added, "boolean", 1)
            )
            condition += f" {'or' if self.happens(0.2) else 'and'} {other}"
        return f"{kind} join {table} on {condition}", added

    def write_lateral(self, scope):
        alias, name = self.make_name("t"), self.make_name("c")
        if self.happens(0.3):
            items = ", ".join(self.write_value(scope, "bigint", 0) for _ in range(2))
            return f"cross join unnest([{items}]) as {alias}({name})", {f"{alias}.{name}": "bigint"}
        query = self.write_select(0, outer=scope)
        join = "left join lateral ({}) as {} on true" if self.happens(0.5) else "cross join lateral ({}) as {}"
        return join.format(query.sql, alias), {f"{alias}.{name}": kind for name, kind in query.columns.items()}

    def write_call(self, scope, names):
        """An aggregate or a window function, and its type."""
        kind = self.pick_type(scope)
        value = self.write_value(scope, kind, self.random.choice((0, 0, 1)))
        name = self.random.choice(names)
        if name in ("row_number", "rank", "dense_rank"):
            return f"{name}()", "bigint"
        if name in ("lag", "lead"):
            return f"{name}({value}{f', 1, {self.write_value(scope, kind, 0)}' if self.happens(0.6) else ''})", kind
        if name in ("first_value", "last_value"):
            return f"{name}({value}{' ignore nulls' if self.happens(0.2) else ''})", kind
        if name in ("sum", "bool_or", "count_if"):
            kind = "bigint" if name == "sum" else "boolean"
            value = self.write_value(scope, kind, self.random.choice((0, 1)))
        only = f" filter (where {self.write_value(scope, 'boolean', 1)})" if self.happens(0.15) else ""
        return f"{name}({value}){only}", "bigint" if name.startswith("count") else kind

    def write_window(self, scope, names):
        call, kind = self.write_call(scope, names)
        partition = f"partition by {', '.join(self.pick_columns(scope, 2))}" if self.happens(0.8) else ""
        order = f" order by {self.random.choice([*scope])}" if self.happens(0.7) else ""
        frame = (
            self.random.choice(_FRAMES) if order and not call.startswith(("row", "rank", "dense", "la", "le")) else ""
        )
        return f"{call} over ({partition}{order}{frame})", kind

    def write_item(self, scope):
        kind, chance = self.pick_type(scope), self.random.random()
        if chance < 0.15:
            ranks = ("row_number", "row_number", "row_number", "rank", "dense_rank")
            return self.write_window(scope, (*ranks, "lag", "lead", "first_value", "max", "sum", "count"))
        if chance < 0.2:
            table, inner = self.write_table(0)
            call, kind = self.write_call(inner, ("count", "max", "sum"))
            return f"(select {call} from {table} where {self.write_equality(scope, inner)})", kind
        if chance < 0.22:
            return f"unnest([{self.write_value(scope, kind, 0)}, {self.write_value(scope, kind, 0)}])", kind
        return self.write_value(scope, kind, self.random.choice((0, 1, 1, 1, 2))), kind

    def write_groups(self, scope):
        """The items of a select list, and the clauses after WHERE."""
        keys = [(name, scope[name]) for name in self.pick_columns(scope, 3)] if self.happens(0.85) else []
        if keys and self.happens(0.25):
            keys[0] = f"coalesce({keys[0][0]}, {self.write_value(scope, keys[0][1], 1)})", keys[0][1]
        names = ("count", "count", "max", "min", "sum", "any_value", "bool_or", "count_if")
        calls = [self.write_call(scope, names) for _ in range(self.random.randint(1, 2))]
        listed = ", ".join(key for key, _ in keys)
        form = self.random.choice(("{}", "{}", "{}", "{}", "all", "rollup ({})", "grouping sets (({}), ())"))
        clauses = f" group by {form.format(listed)}" if keys else ""
        grouped = dict(keys + calls)
        if self.happens(0.25):
            clauses += f" having {self.write_value(grouped, 'boolean', 1)}"
        if form != "all" and self.happens(0.3):
            kind = self.pick_type(grouped)
            calls.append((self.write_value(grouped, kind, 1), kind))
        return [each for each in keys if form == "all" or self.happens(0.85)] + calls, clauses

    def write_select(self, depth, outer=None):
        source, scope = self.write_from(depth) if outer is None else self.write_table(0)
        conditions = [self.write_condition(scope) for _ in range(self.random.choice((0, 0, 1, 1, 2)))]
        conditions += [self.write_equality(outer, scope)] if outer else []
        clauses = f" where {' and '.join(conditions)}" if conditions else ""
        head, listed, columns = "select distinct" if self.happens(0.12) else "select", [], {}
        if self.happens(0.25):
            items, grouping = self.write_groups(scope)
            clauses += grouping
        else:
            scope = scope | (outer or {}) if self.happens(0.3) else scope
            items = [(name, scope[name]) for name in self.pick_columns(scope, 4)]
            items += [self.write_item(scope) for _ in range(self.random.choice((0, 1, 1, 2)))]
            if self.happens(0.25):
                alias = self.random.choice([name for name in scope if "." in name]).split(".")[0]
                columns = {name.split(".")[1]: kind for name, kind in scope.items() if name.startswith(f"{alias}.")}
                listed, items = [f"{alias}.*"], items[-2:]
            if self.happens(0.12):
                call, _ = self.write_window(scope, ("row_number", "row_number", "row_number", "rank"))
                clauses += f" qualify {call} {self.random.choice(('= 1', '= 1', '<= 1', '< 2', '<= 2', '> 1'))}"
            elif self.happens(0.07):
                head = f"select distinct on ({', '.join(self.pick_columns(scope, 2))})"
        for text, kind in items:
            name = text.split(".")[-1]
            name = name if text in scope and name not in columns else self.make_name("c")
            listed.append(f"{text} as {name}")
            columns[name] = kind
        if self.happens(0.06):
            clauses += self.random.choice((" limit 1", " limit 2", " limit 1 offset 1", " offset 1", " limit 0"))
        return Query(f"{head} {', '.join(listed)} from {source}{clauses}", columns)

    def write_set_operation(self, depth):
        first = self.write_select(depth)
        operator = self.random.choice(("union", "union all", "union all", "union all", "except", "intersect"))
        operator += " all" if operator in ("except", "intersect") and self.happens(0.3) else ""
        if self.happens(0.2):
            other = self.write_select(0)
            return Query(f"({first.sql}) union all by name ({other.sql})", first.columns | other.columns)
        source, scope = self.write_from(0)
        items = ", ".join(
            self.write_value(scope, kind, self.random.choice((0, 0, 1))) for kind in first.columns.values()
        )
        if self.happens(0.5):
            return Query(f"({first.sql}) {operator} (select {items} from {source})", first.columns)
        alias, tag = self.make_name("t"), self.make_name("c")
        own = {f"{alias}.{name}": kind for name, kind in first.columns.items()}
        branches = [
            f"select {self.write_value(own, 'varchar', 0)} as {tag}, {', '.join(own)} from ({first.sql}) as {alias}"
            + (f" where {self.write_condition(own)}" if self.happens(0.6) else "")
            for _ in range(2)
        ]
        return Query(f" {operator} ".join(branches), {tag: "varchar"} | first.columns)

    def write_query(self, depth):
        if depth > 0 and self.happens(0.35):
            step, name, before = self.write_query(depth - 1), self.make_name("step"), self.latest
            self.latest = Query(name, step.columns)
            query, self.latest = self.write_select(0), before
            return Query(f"with {name} as ({step.sql}) {query.sql}", query.columns)
        return self.write_set_operation(max(depth - 1, 0)) if self.happens(0.15) else self.write_select(depth)
