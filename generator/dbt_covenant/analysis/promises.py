"""The promises of a contract that its SQL can prove, and the verdict on each."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from dbt_covenant.contract.model import Contract, Field
from dbt_covenant.sql.guarantees import Guarantees
from dbt_covenant.sql.passes.proofs.promises import Judgement, judge_grain, judge_not_null, judge_unique, judge_values


class RowPromise(NamedTuple):
    rule: Literal["grain", "unique", "required", "enum"]
    # The grain has several, and the others one.
    fields: tuple[Field, ...]

    @property
    def names(self) -> list[str]:
        return [field.name.lower() for field in self.fields]


def list_promises(contract: Contract) -> Iterator[RowPromise]:
    if grain := tuple(field for name in contract.grain if (field := contract.field(name))):
        yield RowPromise("grain", grain)
    for field in contract.fields:
        if field.unique:
            yield RowPromise("unique", (field,))
        if field.required:
            yield RowPromise("required", (field,))
        if field.enum:
            yield RowPromise("enum", (field,))


def judge_promise(promise: RowPromise, dataset: Guarantees) -> Judgement:
    if promise.rule == "enum":
        return judge_values(dataset, promise.names[0], promise.fields[0].enum or ())
    if promise.rule == "required":
        return judge_not_null(dataset, promise.names[0])
    return (judge_grain if promise.rule == "grain" else judge_unique)(dataset, promise.names)
