"""Random queries and edits. Every step gives the columns k, a and b, so that any step fits on any other."""

from copy import deepcopy

from canonical.estate import TABLES

COLUMNS = ("k", "a", "b")
# Those in one row mean the same. `@` stands for the name of a table.
CONDITIONS = [
    ("@k > 1", "1 < @k", "not (@k <= 1)"),
    ("@k >= 1", "not @k < 1"),
    ("@k is not null", "not (@k is null)"),
    ("@k is null",),
    ("@a = 1", "@a in (1)", "not (@a <> 1)"),
    ("@a in (0, 1, 2)", "(@a = 2 or @a = 1 or @a = 0)"),
    ("@a not in (0, 2)", "(@a <> 2 and @a != 0)"),
    ("@a is null", "@a is not distinct from null"),
    ("@b is not null",),
    ("@b is null",),
    ("@b = 1", "(@b = 1) is true"),
    ("@b <= 1",),
    ("@b in (0, 1, 2)",),
    ("@b is distinct from 1",),
    ("@b between 1 and 2", "(@b <= 2 and @b >= 1)"),
    ("@a = @b", "@b = @a"),
    ("@k = @a",),
    ("coalesce(@b, 0) = 0", "0 = ifnull(@b, 0)"),
    ("(@a = 1 or @b is null)", "not (@a <> 1 and @b is not null)"),
]
VALUES = ["@k", "@a", "@b", "@k", "@a", "@b", "1", "@a + @b", "@k + 1", "coalesce(@b, 0)", "coalesce(@a, 1)"]
VALUES += ["if(@a = 1, @b, 0)", "case when @b is null then 0 else @b end", "cast(@a as bigint)"]
MATCHES = ["l.k = r.k"] * 5 + ["l.a = r.k", "l.b = r.b", "l.k = r.k and l.a = r.a", "l.k = r.a", "l.k < r.k"]
MATCHES += ["l.b is not distinct from r.b", "l.k = r.k + 1"]
TOTALS = ["count(*)", "count(b)", "count(a)", "sum(b)", "max(b)", "min(k)", "count(distinct b)", "1"]
TOTALS += ["sum(b) filter (where a = 1)", "sum(case when a = 1 then b end)", "count(case when a = 1 then 1 end)"]
# An order names every column, so that no result depends on chance.
ORDERS = ["k, a, b", "a, b, k", "b desc, k, a", "b, k, a", "b nulls first, k, a"]
KEYS = ["k", "a", "k, a", "a, k", "b"]


def _choose_condition(chance):
    return chance.choice(chance.choice(CONDITIONS))


def _choose_maybe(chance):
    return chance.choice(["", "", f"{chance.choice('lrr')}:{_choose_condition(chance)}"])


def _choose_output(own):
    return lambda chance: f"@{own}" if chance.random() < 0.5 else chance.choice(VALUES)


def _choose_from(options):
    return lambda chance: chance.choice(options)


_SIDED = {own: _choose_from([f"l.{own}", f"l.{own}", f"r.{own}", f"r.{own}", "r.b", "1"]) for own in COLUMNS}
# For each kind of step: how many inputs it has, and how each of its settings is chosen.
KINDS = {
    "table": (0, {"name": _choose_from(TABLES)}),
    "filter": (1, {"condition": _choose_condition}),
    "select": (1, {own: _choose_output(own) for own in COLUMNS}),
    "distinct": (1, {"columns": _choose_from(["*", "k, a, b", "k, a, 1 as b", "k, k as a, 0 as b"])}),
    "group": (1, {"keys": _choose_from(["k", "k, a", "k, a", "", "rollup (k, a)"]), "total": _choose_from(TOTALS)}),
    "window": (
        1,
        {
            "call": _choose_from(["row_number()", "rank()", "sum(b)", "count(*)"]),
            "keys": _choose_from(KEYS),
            "order": _choose_from(ORDERS),
            "use": _choose_from(["column", "column", "= 1", "<= 1", "<= 2"]),
        },
    ),
    "first": (1, {"keys": _choose_from(KEYS), "order": _choose_from(ORDERS), "is_on": _choose_from([True, False])}),
    "limit": (1, {"order": _choose_from(ORDERS), "count": _choose_from([1, 2, 3])}),
    "stack": (2, {"how": _choose_from(["union all"] * 4 + ["union", "union", "except", "except all", "intersect"])}),
    "join": (
        2,
        {
            "how": _choose_from(["inner", "inner", "left", "left", "left", "right", "full"]),
            "match": _choose_from(MATCHES),
            "on": _choose_maybe,
            "where": _choose_maybe,
            **_SIDED,
        },
    ),
    "test": (
        2,
        {
            "how": _choose_from(["exists", "not exists", "in", "not in", "semi", "anti", "unmatched", "keys", "inner"]),
            "column": _choose_from(["k", "k", "b"]),
        },
    ),
    "lookup": (
        2,
        {
            "how": _choose_from(["scalar", "lateral", "grouped", "unused"]),
            "total": _choose_from(["max(r.b)", "count(*)"]),
            "match": _choose_from(MATCHES),
        },
    ),
}
_STEPS = [*(kind for kind in KINDS if kind != "table"), "filter", "filter", "filter", "join", "join", "select"]
_PLACES = ["subquery", "subquery", "cte", "model"]


def make_step(chance, kind, inputs=()):
    count, settings = KINDS[kind]
    inputs = [*inputs, *(make_query(chance, chance.choice([0, 0, 1])) for _ in range(count - len(inputs)))]
    chosen = {name: choose(chance) for name, choose in settings.items()}
    return {"kind": kind, "inputs": inputs, "place": chance.choice(_PLACES), **chosen}


def make_query(chance, depth):
    if depth == 0:
        return make_step(chance, "table")
    step = make_step(chance, chance.choice(_STEPS), [make_query(chance, depth - 1)])
    chance.shuffle(step["inputs"])
    return step


def write_models(query, name):
    """The SQL of each model, with the published one last. There are at most three."""
    models, names = {}, []

    def write_model(step):
        ctes = []
        sql = write_step(step, ctes)
        return f"with {', '.join(ctes)}\n{sql}" if ctes else sql

    def write_step(step, ctes):
        return _write_select(step, *(write_input(each, ctes) for each in step["inputs"]))

    def write_input(step, ctes):
        if step["kind"] == "table":
            return f"raw.{step['name']}"
        if step["place"] == "model" and len(names) < 2:
            names.append(own := f"{name}_{len(names)}")
            models[own] = write_model(step)
            return f"m.{own}"
        sql = write_step(step, ctes)
        if step["place"] != "cte":
            return f"({sql})"
        ctes.append(f"step_{len(ctes)} as ({sql})")
        return f"step_{len(ctes) - 1}"

    last = write_model(query)
    return models | {name: last}


def _write_select(step, left=None, right=None):
    kind = step["kind"]
    if kind == "table":
        return f"select * from raw.{step['name']}"
    if kind == "filter":
        return f"select * from {left} t where {step['condition'].replace('@', 't.')}"
    if kind == "select":
        return f"select {', '.join(step[own].replace('@', 't.') + ' as ' + own for own in COLUMNS)} from {left} t"
    if kind == "distinct":
        return f"select distinct {step['columns']} from {left} t"
    if kind == "group":
        columns = {"": "min(t.k) as k, max(t.a) as a", "k": "k, max(t.a) as a"}.get(step["keys"], "k, a")
        return f"select {columns}, {step['total']} as b from {left} t {step['keys'] and 'group by ' + step['keys']}"
    if kind == "window":
        call = f"{step['call']} over (partition by {step['keys']} order by {step['order']})"
        if step["use"] == "column":
            return f"select k, a, n as b from (select k, a, {call} as n from {left} t) t"
        return f"select * from {left} t qualify {call} {step['use']}"
    if kind == "first":
        keys, order = step["keys"], step["order"]
        if step["is_on"]:
            return f"select distinct on ({keys}) k, a, b from {left} t order by {keys}, {order}"
        return f"select k, a, b from {left} t qualify row_number() over (partition by {keys} order by {order}) = 1"
    if kind == "limit":
        return f"select * from {left} t order by {step['order']} limit {step['count']}"
    if kind == "stack":
        return f"select k, a, b from {left} t {step['how']} select k, a, b from {right} t"
    return {"join": _write_join, "test": _write_test, "lookup": _write_lookup}[kind](step, left, right)


def _write_join(step, left, right):
    on, where = (step[key][2:].replace("@", f"{step[key][:1]}.") for key in ("on", "where"))
    tables = f"{left} l {step['how']} join {right} r"
    if step.get("is_turned"):
        tables = f"{right} r { {'left': 'right', 'right': 'left'}.get(step['how'], step['how']) } join {left} l"
    columns = ", ".join(f"{step[own]} as {own}" for own in COLUMNS)
    return f"select {columns} from {tables} on {step['match']}{on and ' and ' + on}{where and ' where ' + where}"


def _write_test(step, left, right):
    how, column = step["how"], step["column"]
    start, match = f"select l.k, l.a, l.b from {left} l", f"r.{column} = l.{column}"
    if how.endswith("exists"):
        return f"{start} where {how} (select 1 from {right} r where {match})"
    if how in ("in", "not in"):
        return f"{start} where l.{column} {how} (select r.{column} from {right} r)"
    if how == "unmatched":
        return f"{start} left join {right} r on {match} where r.k is null"
    if how == "keys":
        return f"{start} join (select distinct {column} from {right} r) r on {match}"
    return f"{start} {how} join {right} r on {match}"


def _write_lookup(step, left, right):
    how, total, match = step["how"], step["total"], step["match"]
    if how == "scalar":
        return f"select l.k, l.a, (select {total} from {right} r where {match}) as b from {left} l"
    if how == "lateral":
        return f"select l.k, l.a, x.n as b from {left} l, lateral (select {total} as n from {right} r where {match}) x"
    if how == "grouped":
        grouped = f"(select r.k, {total} as n from {right} r group by r.k)"
        return f"select l.k, l.a, r.n as b from {left} l left join {grouped} r on l.k = r.k"
    return f"select l.k, l.a, l.b from {left} l left join {right} r on {match}"


def _list_steps(step):
    return [step, *(each for child in step["inputs"] for each in _list_steps(child))]


def _become(step, other):
    other = dict(other)
    step.clear()
    step.update(other)


def _make_filter(condition, below):
    return {"kind": "filter", "inputs": [below], "place": "subquery", "condition": condition}


# Each edit changes a step where it stands, and gives False if it does not apply to that step.


def move_elsewhere(chance, step):
    step["place"] = chance.choice([each for each in _PLACES if each != step["place"]])
    return step["kind"] != "table"


def respell(chance, step):
    others = [each for row in CONDITIONS if step.get("condition") in row for each in row if each != step["condition"]]
    if others:
        step["condition"] = chance.choice(others)
    return bool(others)


def turn_round(_, step):
    if step["kind"] == "join":
        step["is_turned"] = not step.get("is_turned")
        return True
    step["inputs"].reverse()
    return step["kind"] == "stack" and not step["how"].startswith("except")


def add_keyed_lookup(chance, step):
    lookup = make_step(chance, "lookup", [dict(step), make_step(chance, "table") | {"name": "parent"}])
    _become(step, lookup | {"how": "unused", "match": chance.choice(["l.k = r.k", "l.a = r.k", "l.b = r.b"])})
    return True


def pass_through(chance, step):
    _become(step, make_step(chance, "select", [dict(step)]) | {own: f"@{own}" for own in COLUMNS})
    return True


def move_filter_safely(chance, step):
    below = step["inputs"][0] if step["kind"] == "filter" else {"kind": ""}
    is_safe = below["kind"] == "filter" or (below["kind"] == "stack" and below["how"].startswith("union"))
    return is_safe and move_filter_down(chance, step)


def move_filter_down(chance, step):
    if step["kind"] != "filter" or not (below := step["inputs"][0])["inputs"]:
        return False
    sides = range(len(below["inputs"])) if below["kind"] == "stack" else [chance.randrange(len(below["inputs"]))]
    for side in sides:
        below["inputs"][side] = _make_filter(step["condition"], below["inputs"][side])
    _become(step, below)
    return True


def move_join_condition(chance, step):
    key, other = chance.sample(["on", "where"], 2)
    if not step.get(key):
        return False
    if chance.random() < 0.5:
        step[key], step[other] = step[other], step[key]
    else:
        side = "lr".index(step[key][0])
        step["inputs"][side], step[key] = _make_filter(step[key][2:], step["inputs"][side]), ""
    return True


def swap_with_input(chance, step):
    if not step["inputs"] or not (below := step["inputs"][side := chance.randrange(len(step["inputs"]))])["inputs"]:
        return False
    step["inputs"][side] = below["inputs"][0]
    below["inputs"][0] = dict(step)
    _become(step, below)
    return True


def swap_inputs(_, step):
    step["inputs"].reverse()
    return len(step["inputs"]) == 2


def change_setting(chance, step):
    name, choose = chance.choice([*KINDS[step["kind"]][1].items()])
    was, step[name] = step[name], choose(chance)
    return was != step[name]


def add_step(chance, step):
    _become(step, make_step(chance, chance.choice(_STEPS), [dict(step)]))
    return True


def remove_step(chance, step):
    if not step["inputs"]:
        return False
    _become(step, chance.choice(step["inputs"]))
    return True


REFACTORINGS = [move_elsewhere, respell, turn_round, add_keyed_lookup, pass_through, move_filter_safely]
_RISKS = [move_filter_down, move_join_condition, swap_with_input, change_setting, change_setting]
_EDITS = [*REFACTORINGS, *_RISKS, *_RISKS, swap_inputs, add_step, add_step, remove_step]


def edit_query(chance, query):
    """The query after one or two edits, and whether those are certain to keep its results."""
    edits = []
    for _ in range(chance.choice([1, 1, 2])):
        while True:
            edited, edit = deepcopy(query), chance.choice(_EDITS)
            if edit(chance, chance.choice(_list_steps(edited))):
                break
        query = edited
        edits.append(edit)
    return query, all(each in REFACTORINGS for each in edits)
