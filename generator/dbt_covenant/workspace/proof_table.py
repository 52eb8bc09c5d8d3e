"""The verdicts of `contracts prove` as a table. Promises that share a verdict and its reason share a row."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dbt_covenant.analysis.verdicts import ContractProofs, Proof
from dbt_covenant.contract.model import Contract
from dbt_covenant.wording import escape_line, escape_markdown, format_count

_Judged = Sequence[tuple[Contract, ContractProofs]]
_WIDTH = 116
_VERDICTS = ("refuted", "unproved", "proved")
_RULES = ("grain", "unique", "required", "enum", "type")


class ProofRow(NamedTuple):
    verdict: str
    rule: str
    fields: str
    reason: str
    remedy: str


def tabulate_text(judged: _Judged, lists_assumptions: bool) -> str:
    blocks = []
    for contract, found in judged:
        lines = [escape_line(_describe_contract(contract, found))]
        for row in _list_rows(contract, found.proofs):
            lines += _wrap(f"  {row.verdict:<10}{row.rule:<10}", row.fields)
            lines += _wrap(f"{'why':>20}  ", row.reason) + _wrap(f"{'add':>20}  ", row.remedy)
        assumed = _list_assumptions(found.proofs)
        for number, sentence in enumerate(assumed if lists_assumptions else ()):
            lines += _wrap(f"  {'' if number else 'assuming':<10}", sentence)
        if assumed and not lists_assumptions:
            lines += _wrap(f"  {'assuming':<10}", _count_assumptions(found.proofs))
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def tabulate_markdown(judged: _Judged) -> str:
    blocks = []
    for contract, found in judged:
        rows = [["Verdict", "Promise", "Fields", "Why", "What would prove it"], ["---"] * 5]
        rows += ([*map(escape_markdown, row)] for row in _list_rows(contract, found.proofs))
        blocks.append(f"**{escape_markdown(_describe_contract(contract, found))}**")
        blocks.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
        if assumed := "\n".join(f"- {escape_markdown(each)}" for each in _list_assumptions(found.proofs)):
            blocks.append(f"<details><summary>What the proofs assume</summary>\n\n{assumed}\n\n</details>")
    return "\n\n".join(blocks)


def _describe_contract(contract: Contract, found: ContractProofs) -> str:
    proved = sum(proof.verdict == "proved" for proof in found.proofs)
    return f"{contract.name} {contract.version}, from {contract.from_}: {proved} of {len(found.proofs)} proved"


def _list_rows(contract: Contract, proofs: Sequence[Proof]) -> Iterator[ProofRow]:
    groups: dict[tuple[str, str, str], list[Proof]] = {}
    for proof in sorted(proofs, key=lambda each: (_VERDICTS.index(each.verdict), _RULES.index(each.rule))):
        # Columns of one table that lack the same test share a row.
        shared = proof.reason.removesuffix(_find_untested(proof)) if proof.verdict != "proved" else ""
        groups.setdefault((proof.verdict, proof.rule, shared), []).append(proof)
    for (verdict, rule, shared), group in groups.items():
        first, whole = group[0], ", ".join(contract.grain) if rule == "grain" else "the dataset"
        reason, remedy = first.reason if shared else "", first.remedy
        if len(columns := [*dict.fromkeys(map(_find_untested, group))]) > 1:
            named, listed = (
                reason.rpartition(" ")[2],
                f"{shared.rpartition(' ')[2]} ({', '.join(c[1:] for c in columns)})",
            )
            reason, remedy = reason.replace(named, listed), remedy.replace(named, "each")
        place = f"{first.file}:{first.line}" if first.line > 1 else first.file
        if reason and place not in reason:
            reason += f", at {place}"
        yield ProofRow(verdict, rule, ", ".join(each.field or whole for each in group), reason, remedy)


def _find_untested(proof: Proof) -> str:
    """The `.column` at the end of a reason, if all that the proof lacks is a test or a type for that column."""
    named = proof.reason.rpartition(" ")[2]
    is_sole = "." in named and f" on {named}" in proof.remedy and ";" not in proof.reason
    return named[named.rindex(".") :] if is_sole else ""


def _list_assumptions(proofs: Sequence[Proof]) -> list[str]:
    return sorted({sentence for proof in proofs if proof.verdict == "proved" for sentence in proof.assumes})


def _count_assumptions(proofs: Sequence[Proof]) -> str:
    """A few are shown in full."""
    assumed = _list_assumptions(proofs)
    return (
        "; ".join(assumed) if len(assumed) < 3 else f"{assumed[0]}, and {format_count(len(assumed) - 1, 'other fact')}"
    )


def _wrap(label: str, text: str) -> list[str]:
    # A path stays in one piece, so that a terminal can link it.
    lines = textwrap.wrap(escape_line(text), _WIDTH - len(label), break_long_words=False, break_on_hyphens=False)
    return [f"{' ' * len(label) if number else label}{line}" for number, line in enumerate(lines)]
