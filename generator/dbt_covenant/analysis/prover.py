"""Judges every promise of a contract from the SQL behind it."""

from dbt_covenant.analysis.guarantees import TableGuarantees
from dbt_covenant.analysis.missing_columns import MissingColumns
from dbt_covenant.analysis.promises import RowPromise, judge_promise, list_promises
from dbt_covenant.analysis.revision import Revision
from dbt_covenant.analysis.type_verdicts import TypeVerdicts
from dbt_covenant.analysis.verdicts import ContractProofs, Proof, Refutation
from dbt_covenant.contract.columns import upstream_column
from dbt_covenant.contract.model import Contract, Field
from dbt_covenant.markers import replace_markers
from dbt_covenant.sql.guarantees import Doubt, Guarantees


class Prover:
    def __init__(self, revision: Revision) -> None:
        self.guarantees, self.columns = TableGuarantees(revision), MissingColumns(revision)
        self.types = TypeVerdicts(self.guarantees, self.columns)

    def prove_contract(self, contract: Contract) -> ContractProofs:
        dataset, refutations = self.guarantees.of_dataset(contract), self.columns.find_behind(contract)
        # A column that is missing further upstream is laid to the field of its name, if there is one.
        passed = {(upstream_column(field) or "").lower(): field.name for field in reversed(contract.fields)}
        refutations = [each._replace(field=each.field or passed.get(each.column)) for each in refutations]
        missing = {each.field: each for each in reversed(refutations)}

        proofs = [_refute(Proof(None, "type", "refuted", "", 1), each) for each in refutations if not each.field]
        proofs += (self._judge_rows(contract, promise, dataset) for promise in list_promises(contract))
        for field in contract.fields:
            proofs.append(proof := self.types.judge_field(contract, field))
            if proof.verdict == "refuted" and field.name not in missing:
                refutations.append(self._describe_misfit(contract, field, proof))
        proofs = [
            _refute(each, missing[each.field]) if each.field and each.field in missing else each for each in proofs
        ]
        order = {field.name: position for position, field in enumerate(contract.fields)}
        proofs.sort(key=lambda each: order.get(each.field or "", -1))
        return ContractProofs(tuple(proofs), tuple(refutations))

    def _judge_rows(self, contract: Contract, promise: RowPromise, dataset: Guarantees) -> Proof:
        field = None if promise.rule == "grain" else promise.fields[0].name
        own = contract.field_at(field, promise.rule) if field else contract.at("grain")
        judged = judge_promise(promise, dataset)
        if not judged.doubts:
            return Proof(field, promise.rule, "proved", own.file, own.line, assumes=tuple(sorted(judged.assumes)))
        doubts = [*judged.doubts]
        # Where no test on a stored table would give the key, the expression that makes the key is what loses it.
        if promise.rule in ("grain", "unique") and doubts[0].kind == "untested" and not doubts[0].remedy:
            doubts[0] = self._find_computed_key(contract, promise, dataset) or doubts[0]
        placed = next((doubt for doubt in doubts if doubt.file), own)
        reason = replace_markers("; ".join(dict.fromkeys(doubt.text for doubt in doubts)))
        # A test for one doubt proves nothing while another stays.
        remedies = dict.fromkeys(doubt.remedy for doubt in doubts)
        remedy = replace_markers(" and ".join(remedies)) if all(remedies) else ""
        return Proof(field, promise.rule, "unproved", placed.file, placed.line, reason, remedy)

    def _find_computed_key(self, contract: Contract, promise: RowPromise, dataset: Guarantees) -> Doubt | None:
        for field in promise.fields:
            facts = dataset.facts.get(dataset.columns.get(field.name.lower(), -1))
            if facts and not facts.source and (place := self.types.locate_expression(contract, field)):
                text = f"the expression at {place.file}:{place.line} may give several rows the same {field.name}"
                return Doubt("unknown", text, place.file, place.line)
        return None

    def _describe_misfit(self, contract: Contract, field: Field, proof: Proof) -> Refutation:
        remedy = f"Cast it, or change the field's type at {contract.field_at(field.name, 'type')}."
        if any(each.endswith("/catalog.json)") for each in proof.assumes):
            remedy += " If the warehouse has changed, run `dbt docs generate`."
        if any(each.endswith("(data_type)") for each in proof.assumes):
            remedy += " If the `data_type` is out of date, correct that."
        column = (upstream_column(field) or "").lower()
        return Refutation("type", column, field.name, proof.file, proof.line, 0, proof.reason, remedy)


def _refute(proof: Proof, cause: Refutation) -> Proof:
    return Proof(proof.field, proof.rule, "refuted", cause.file, cause.line, cause.reason)
