"""What `contracts prove` finds, as plain data that the cache can hold."""

from typing import Literal, NamedTuple

from dbt_covenant.markers import TableKey

PromiseKind = Literal["grain", "unique", "required", "enum", "type"]
ProofOutcome = Literal["proved", "unproved", "refuted"]


class Proof(NamedTuple):
    """The verdict on one promise. The grain has no field, nor has a model that cannot be built."""

    field: str | None
    rule: PromiseKind
    verdict: ProofOutcome
    # The line that loses it, or that of the promise if it is proved.
    file: str
    line: int
    reason: str = ""
    # What would prove it.
    remedy: str = ""
    assumes: tuple[str, ...] = ()


class Refutation(NamedTuple):
    """One reason why the build of a dataset must fail."""

    kind: Literal["column", "type"]
    column: str
    field: str | None
    file: str
    line: int
    position: int
    reason: str
    remedy: str
    # The tables in which the fault may lie. Refutations of one column that share a table have one cause.
    suspects: frozenset[TableKey] = frozenset()


class ContractProofs(NamedTuple):
    proofs: tuple[Proof, ...]
    refutations: tuple[Refutation, ...]
