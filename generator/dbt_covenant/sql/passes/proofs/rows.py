"""What is known of the rows at one point of a plan."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from dbt_covenant.markers import TableKey
from dbt_covenant.sql.guarantees import (
    NO_ASSUMPTIONS,
    NO_ATTRIBUTES,
    Assumptions,
    ColumnFacts,
    Dependency,
    Doubt,
    merge_assumptions,
)
from dbt_covenant.sql.outcomes import ONLY_NULL, UNKNOWN, Results
from dbt_covenant.sql.plan import Expression

# The attributes that some others determine, each with what that assumes.
Closure = dict[int, Assumptions]
OUTSIDE = ColumnFacts(nulls=(Doubt("unknown", "it comes from an enclosing query"),))


@dataclass
class Rows:
    # The attributes that together tell the rows apart. With none, there is at most one row.
    identity: dict[int, Doubt] = field(default_factory=dict)
    identity_assumes: Assumptions = NO_ASSUMPTIONS
    dependencies: list[Dependency] = field(default_factory=list)
    facts: dict[int, ColumnFacts] = field(default_factory=dict)
    # The markers of outer joins whose unmatched rows a later filter has removed.
    matched: set[int] = field(default_factory=set)
    complete: dict[int, frozenset[tuple[TableKey, str]]] = field(default_factory=dict)
    # The attribute of each expression that has been computed on these rows.
    computed: dict[Expression, int] = field(default_factory=dict)
    # Whether there is certain to be a row.
    has_row: bool = False

    @classmethod
    def from_identity(cls, attribute: int, doubt: Doubt) -> "Rows":
        return cls({attribute: doubt}, facts={attribute: ColumnFacts()})

    def copy(self) -> "Rows":
        return replace(
            self,
            identity={**self.identity},
            dependencies=[*self.dependencies],
            facts={**self.facts},
            matched={*self.matched},
            complete={**self.complete},
            computed={**self.computed},
        )

    def facts_of(self, attribute: int) -> ColumnFacts:
        facts = self.facts.get(attribute, OUTSIDE)
        if self.matched and any(doubt.marker in self.matched for doubt in facts.nulls):
            return facts._replace(nulls=tuple(doubt for doubt in facts.nulls if doubt.marker not in self.matched))
        return facts

    def results_of(self, attribute: int) -> Results:
        facts = self.facts_of(attribute)
        return facts.results | ONLY_NULL if facts.nulls else facts.results

    def add_dependency(
        self,
        given: Iterable[int],
        follows: Iterable[int],
        needs: Iterable[int] = NO_ATTRIBUTES,
        assumes: Assumptions = NO_ASSUMPTIONS,
    ) -> None:
        self.dependencies.append(Dependency(frozenset(given), frozenset(follows), frozenset(needs), assumes))

    def remove_nulls(self, attribute: int, assumes: Assumptions = NO_ASSUMPTIONS) -> None:
        """Keep the rows in which an attribute is not NULL."""
        if (facts := self.facts_of(attribute)).nulls:
            self.matched |= facts.padded_by
            self.facts[attribute] = facts._replace(nulls=(), not_null_assumes=assumes)

    def limit_values(self, attribute: int, other: ColumnFacts) -> None:
        """Note that each value of an attribute is also one of another column, which has the same type."""
        own = self.facts_of(attribute)
        if UNKNOWN in own.results and UNKNOWN not in other.results:
            self.facts[attribute] = own._replace(
                results=other.results, results_assume=other.results_assume, origins=other.origins
            )

    def find_usable(self) -> list[Dependency]:
        """The dependencies that hold for all rows."""
        return [each for each in map(self.settle_needs, self.dependencies) if not each.needs]

    def settle_needs(self, dependency: Dependency) -> Dependency:
        """Without those of its needs that are known to be met."""
        if not dependency.needs:
            return dependency
        met = {each: facts for each in dependency.needs if not (facts := self.facts_of(each)).nulls}
        assumes = dependency.assumes.union(*(facts.not_null_assumes for facts in met.values()))
        return dependency._replace(needs=dependency.needs.difference(met), assumes=assumes)

    def find_closure(self, attributes: Iterable[int]) -> Closure:
        closure: Closure = dict.fromkeys(attributes, NO_ASSUMPTIONS)
        # Those that assume less go first, so that a proof lists no test that it can do without.
        waiting = sorted(self.find_usable(), key=lambda each: len(each.assumes))
        while True:
            if self.identity.keys() <= closure.keys():
                whole = self.identity_assumes.union(*(closure[attribute] for attribute in self.identity))
                return dict.fromkeys(self.facts, whole) | closure
            known = closure.keys()
            ready = [each for each in waiting if each.given <= known]
            if any(not each.assumes for each in ready):
                ready = [each for each in ready if not each.assumes]
            if not ready:
                return closure
            taken = set(ready)
            waiting = [each for each in waiting if each not in taken]
            for each in ready:
                assumes = each.assumes.union(*(closure[attribute] for attribute in each.given))
                closure |= dict.fromkeys(each.follows - known, assumes)

    def prove_key(self, attributes: Iterable[int]) -> Assumptions | None:
        """What it takes for no two rows to agree in some attributes, or None if they may."""
        assumes = covers(self.find_closure(attributes), self.identity)
        return None if assumes is None else assumes | self.identity_assumes

    def suggest_key_test(self, attributes: Iterable[int]) -> str:
        """The test on a stored table that would make some attributes a key, if one would."""
        closure = self.find_closure(attributes := [*attributes])
        missing = [doubt for attribute, doubt in self.identity.items() if attribute not in closure]
        sources = [self.facts_of(attribute).source for attribute in attributes]
        if len(missing) != 1 or missing[0].kind != "untested":
            return ""
        table = missing[0].subject
        columns = [*dict.fromkeys(source[1] for source in sources if source and source[0] == table)]
        if len(columns) > 1:
            return f"a unique_combination_of_columns test on {table} ({', '.join(columns)})"
        return f"a unique test on {table}.{columns[0]}" if columns else ""

    def find_key(self, attributes: Iterable[int]) -> list[int] | None:
        """A key among some attributes, from which none can be left out. Earlier ones are preferred."""
        key = [*dict.fromkeys(attributes)]
        if self.prove_key(key) is None:
            return None
        # Most columns of a wide table determine nothing, and need not be tried one by one.
        useful = NO_ATTRIBUTES.union(self.identity, *(each.given for each in self.dependencies))
        key = [attribute for attribute in key if attribute in useful]
        for attribute in reversed(key[:]):
            if self.prove_key(fewer := [each for each in key if each != attribute]) is not None:
                key = fewer
        return key

    def lose_rows(self) -> None:
        """Note that some rows may have been removed."""
        self.complete, self.has_row = {}, False


def covers(closure: Closure, attributes: Iterable[int]) -> Assumptions | None:
    found = [closure.get(attribute) for attribute in attributes]
    return None if None in found else merge_assumptions(filter(None, found))
