"""`contracts export`."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import click

from dbt_covenant.cli.formats.text import as_text
from dbt_covenant.cli.lookup import contracts_named, no_such_contract
from dbt_covenant.cli.options import require_contracts_dir
from dbt_covenant.cli.report import Report
from dbt_covenant.cli.terminal import counted, harmless
from dbt_covenant.contract.model import Contract
from dbt_covenant.findings import CannotCheck
from dbt_covenant.formats.avro import avro_schema
from dbt_covenant.formats.odcs.export import odcs_texts
from dbt_covenant.formats.row_schema import row_schema
from dbt_covenant.project.project import Project, load_project
from dbt_covenant.project.transaction import write_all

_ENDINGS = {"odcs": ".odcs.yaml", "jsonschema": ".schema.json", "avro": ".avsc"}


class _Format(click.Choice[str]):
    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        word = re.sub("[ _-]", "", str(choice).lower())
        return "avro" if word == "avsc" else word


@click.command()
@click.argument("names", nargs=-1, metavar="[CONTRACT]...")
@click.option(
    "--to", "--format", "to", type=_Format(list(_ENDINGS)), help="Default: by the ending of --output, else odcs."
)
@click.option(
    "--output",
    "-o",
    type=click.Path(path_type=str),
    metavar="PATH",
    help="A file, or a folder for a file each. Default: standard output.",
)
@click.option(
    "--project-dir",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The dbt project. Default: the one that you are in.",
)
def command(names: tuple[str, ...], to: str | None, output: str | None, project_dir: Path | None) -> None:
    """Write contracts as ODCS, JSON Schema or Avro.

    CONTRACT is a name such as `orders`, a major such as `orders_v2`, or a contract's file. Default: all of them.
    """
    project = load_project(project_dir)
    require_contracts_dir(project)
    chosen = [contracts_named(project, name) for name in names] or [project.contracts]
    faults = [finding for finding in project.contract_findings if finding.severity == "error"]
    contracts = list({id(contract): contract for group in chosen for contract in group}.values())
    if names and all(chosen):
        # Another major of the same contract may be the one that a bare name stands for.
        meant = _files(contracts) | {contract.name for contract in contracts}
        faults = [fault for fault in faults if {fault.place.file, fault.contract} & meant]
    if faults:
        click.echo(as_text(Report(faults, ["Nothing was exported."]), project), err=True)
        click.get_current_context().exit(1)
    if not all(chosen):
        raise CannotCheck(_unknown(project, names[chosen.index([])] if names else None))
    to = to or {".json": "jsonschema", ".avsc": "avro"}.get(Path(output or "").suffix.lower(), "odcs")
    texts = _texts(project, contracts, to)
    if output in (None, "-"):
        # As bytes, so that the terminal's encoding cannot change the document.
        click.echo(_joined(texts, to).encode(), nl=False)
    else:
        _write(project, str(output), texts, to)


def _files(contracts: Sequence[Contract]) -> set[str]:
    return {contract.at().file for contract in contracts}


def _unknown(project: Project, name: str | None) -> str:
    if name is None or not project.contracts:
        return f"there are no contracts in {project.contracts_dir}/ to export"
    return no_such_contract(project, name, f"For that format, write `--to {name}`." if name in _ENDINGS else "")


def _texts(project: Project, contracts: list[Contract], to: str) -> list[tuple[Contract, str]]:
    if to == "odcs":
        return odcs_texts(contracts)
    schemas = (
        avro_schema(each) if to == "avro" else row_schema(each, project.settings.prohibited) for each in contracts
    )
    return [(each, json.dumps(schema, indent=2) + "\n") for each, schema in zip(contracts, schemas, strict=True)]


def _joined(texts: list[tuple[Contract, str]], to: str) -> str:
    if len(texts) > 1 and to != "odcs":
        raise CannotCheck(
            f"a schema is of one contract, and there are {len(texts)}. Name one, or pass --output FOLDER."
        )
    # A file that is given back as written may open its own document.
    opened = (re.match(r"(?:[ \t]*(?:#.*)?\n)*---\s", text) for _, text in texts)
    marks = ("" if n == 0 or is_open else "---\n" for n, is_open in enumerate(opened))
    return "".join(mark + text for mark, (_, text) in zip(marks, texts, strict=True))


def _write(project: Project, output: str, texts: list[tuple[Contract, str]], to: str) -> None:
    path = Path(output)
    if path.is_dir() or output.endswith(("/", "\\")) or not (path.suffix or path.exists()):
        files = {path / f"{contract.name}_v{contract.major}{_ENDINGS[to]}": text for contract, text in texts}
        if len(files) < len(texts):
            raise CannotCheck("two contracts have the same name and major. `contracts lint` shows them.")
    else:
        files = {path: _joined(texts, to)}
    sources = _files(project.contracts) | {finding.place.file for finding in project.contract_findings}
    for file in files:
        if file.exists() and not file.is_file():
            raise CannotCheck(f"{file} is not a plain file. Leave out --output to write to standard output.")
        if file.resolve() in {(project.root / source).resolve() for source in sources}:
            raise CannotCheck(f"{file} is a contract of this project, and is not overwritten. Choose another --output.")
    write_all(Path(), {str(file): text.encode() for file, text in files.items()})
    where = next(iter(files)) if len(files) == 1 else f"{counted(len(files), 'file')} in {path}/"
    click.echo(harmless(f"Wrote {where}."), err=True)
