"""A whole text: statements that give rows to someone, that write them, or that make tables for later ones."""

import re

from sqlglot import exp

from dbt_covenant.limits import MAX_CHARACTERS, TOO_DEEP, TOO_SLOW, TooSlow, limit_time_and_depth
from dbt_covenant.sql.binding.binder import Binder, FindSchema, NamedStep, offset_of, table_key
from dbt_covenant.sql.binding.queries import bind_query, bind_with_ctes
from dbt_covenant.sql.binding.scope import Scope
from dbt_covenant.sql.binding.sources import rename_columns
from dbt_covenant.sql.binding.writes import WRITES, bind_outputs, bind_query_or_write, bind_write
from dbt_covenant.sql.parsing import parse_statements
from dbt_covenant.sql.plan import Plan, QueryBlock, Step, Unbound

_QUERIES = (exp.Query, exp.Values, exp.Pivot, exp.Summarize)
_HARMLESS = (exp.Grant, exp.Revoke, exp.Drop, exp.Use, exp.Comment, exp.Describe, exp.Show, exp.Analyze, exp.Semicolon)
_READING = re.compile(r"\b(?:from|join|using|table)\s+((?:[\w\"`\[\]-]+\s*\.\s*)*[\w\"`\[\]-]+)", re.IGNORECASE)


def bind_text(text: str, dialect: str, find_schema: FindSchema) -> Plan:
    """What cannot be parsed or bound is listed in the plan, and hides none of the other statements."""
    if len(text) > MAX_CHARACTERS:
        return Plan(dialect, unbound=(Unbound(f"it is longer than {MAX_CHARACTERS:,} characters"),))
    script = _Script(Binder(text, dialect, find_schema))
    unbound = script.binder.unbound
    try:
        with limit_time_and_depth():
            statements, faults = parse_statements(text, dialect)
            unbound += faults
            for node, start in statements:
                script.bind(node, start)
                script.note_unbound_tables(node)
    except RecursionError:
        unbound.append(Unbound(TOO_DEEP))
    except TooSlow:
        unbound.append(Unbound(TOO_SLOW))
    return Plan(dialect, tuple(script.steps), script.result, tuple(unbound))


class _Script:
    def __init__(self, binder: Binder) -> None:
        self.binder = binder
        self.steps: list[Step] = []
        self.result: QueryBlock | None = None

    def bind(self, node: exp.Expr, start: int, is_nested: bool = False) -> None:
        binder, scope = self.binder, Scope(self.binder, bind_query_or_write)
        if isinstance(node, _QUERIES):
            query, into = bind_query(node, scope), node.args.get("into")
            self._store(query, into.this if into else None, bool(into and into.args.get("temporary")))
            self.result = self.result if is_nested else query
        elif isinstance(node, WRITES):
            self.steps.append(binder.new_step(bind_query_or_write(node, scope)))
        elif isinstance(node, exp.Create | exp.Cache):
            self._bind_create(node, scope, start)
        elif isinstance(node, exp.Copy):
            self._bind_copy(node, scope)
        elif isinstance(node, exp.MultitableInserts) and not node.args.get("kind"):
            self.steps.append(binder.new_step(bind_with_ctes(node, scope, lambda inner: _bind_inserts(node, inner))))
        elif isinstance(node, exp.Execute) and isinstance(node.this, exp.Subquery):
            # sqlglot takes the text in EXEC('...') for the name of a table.
            parts = node.this.find_all(exp.Identifier, exp.National, exp.Literal)
            self._note_unparsed(" ".join(each.name for each in parts), start)
        elif isinstance(node, exp.Command):
            self._note_unparsed(f"{node.name} {node.text('expression')}", start)
        elif isinstance(node, exp.Drop):
            for each in node.find_all(exp.Table):
                binder.created.pop(table_key(each), None)
        elif not isinstance(node, _HARMLESS):
            if isinstance(node, exp.DeclareItem):
                names = node.this if isinstance(node.this, list) else [node.this]
                binder.declared.update(name.name.lower() for name in names if name)
            if isinstance(node, exp.Literal | exp.National | exp.Heredoc | exp.RawString):
                self._note_unparsed(node.name, offset_of(node) or start)
            for child in node.iter_expressions():
                self.bind(child, start, is_nested=True)

    def note_unbound_tables(self, node: exp.Expr) -> None:
        """A table that a statement reads where the binder did not look must not pass in silence."""
        binder = self.binder
        tables = [] if isinstance(node, _HARMLESS) else [*node.find_all(exp.Table)]
        bound = [table for table in tables if offset_of(table) in binder.bound_tables]
        for table in tables if len(bound) < len(tables) else ():
            if not _is_read(table) or (key := table_key(table)) in binder.created:
                continue
            is_cte = not table.db and any(cte.alias.lower() == key[1] for cte in node.find_all(exp.CTE))
            # An expression that GROUP BY repeats is bound once.
            if not is_cte and not any(each == table and each.parent_select == table.parent_select for each in bound):
                reason = f"it reads {key[1]} in a construct that Covenant does not know"
                binder.unbound.append(Unbound(reason, offset_of(table), key))

    def _note_unparsed(self, text: str, start: int) -> None:
        for match in _READING.finditer(text):
            *qualifiers, name = re.sub(r"[\s\"`\[\]]", "", match[1]).lower().split(".")
            key = qualifiers[-1] if qualifiers else "", name
            self.binder.unbound.append(Unbound(f"a statement that names {name} cannot be parsed", start, key))

    def _store(self, query: QueryBlock, target: exp.Expr | None, is_temporary: bool) -> None:
        """Of a temporary table, only what the script goes on to use is read."""
        name = target if isinstance(target, exp.Table) and target.parts else None
        is_temporary = is_temporary or bool(name and name.parts[-1].args.get("temporary"))
        self.steps.append(step := self.binder.new_step(query, is_output=not is_temporary))
        if name:
            self.binder.created[table_key(name)] = NamedStep(step.number, query.heading.schema)

    def _bind_create(self, node: exp.Create | exp.Cache, scope: Scope, start: int) -> None:
        target, body = node.this, node.expression
        if isinstance(target, exp.UserDefinedFunction | exp.StoredProcedure):
            self.binder.declared.update(each.name.lower() for each in target.expressions)
        names = [each.name for each in target.expressions] if isinstance(target, exp.Schema) else []
        table = target.this if isinstance(target, exp.Schema) else target
        is_temporary = isinstance(node, exp.Cache) or bool(node.find(exp.TemporaryProperty))
        if isinstance(body, _QUERIES):
            query = bind_with_ctes(node, scope, lambda inner: bind_query(body, inner))
            renamed, _ = rename_columns((query, query.heading), names, scope, node)
            self._store(renamed if isinstance(renamed, QueryBlock) else query, table, is_temporary)
        elif isinstance(body, exp.Expr):
            self.bind(body, start, is_nested=True)
        elif isinstance(table, exp.Table) and (copied := node.find(exp.Clone, exp.LikeProperty)):
            self._store(bind_query(copied.this, scope), table, is_temporary=False)
        elif isinstance(table, exp.Table) and is_temporary:
            self._store(bind_outputs([], scope), table, is_temporary)

    def _bind_copy(self, node: exp.Copy, scope: Scope) -> None:
        is_import = node.args.get("kind") and not self.binder.semantics.copy_reads_tables
        for part in [] if is_import else [node.this, *(node.args.get("files") or ())]:
            if isinstance(part, exp.Schema) and part.this:
                names = [exp.Column(this=name.copy()) for name in part.expressions]
                part = exp.Select(expressions=names, from_=exp.From(this=part.this.copy()))
            if isinstance(part, exp.Query) or (isinstance(part, exp.Table) and isinstance(part.this, exp.Identifier)):
                self._store(bind_query(part, scope), None, is_temporary=False)


def _bind_inserts(node: exp.MultitableInserts, scope: Scope) -> QueryBlock:
    """Spark's FROM t INSERT ... SELECT, in which all the inserts share one source."""
    written = []
    for insert in (each.copy() for each in node.expressions):
        if isinstance(insert.expression, exp.Select) and not insert.expression.args.get("from_"):
            insert.expression.set("from_", exp.From(this=node.args["source"].copy()))
        written += bind_write(insert, scope)
    return bind_outputs(written, scope)


def _is_read(table: exp.Table) -> bool:
    is_source = table.arg_key == "source" or bool(table.find_ancestor(exp.From, exp.Join))
    return is_source and isinstance(table.this, exp.Identifier | exp.Dot) and not isinstance(table.parent, exp.Lock)
