"""A result as Markdown, for a pull request comment or a job summary."""

import re

from dbt_covenant.wording import escape_controls, escape_line, escape_markdown
from dbt_covenant.workspace.result import CommandResult
from dbt_covenant.workspace.workspace import Workspace


def format_markdown(result: CommandResult, workspace: Workspace) -> str:
    blocks = [f"**{escape_markdown(result.closing_line)}**"]
    if result.findings:
        rows = [["Severity", "Rule", "Place", "Problem", "Next step"], ["---"] * 5]
        for finding in result.sorted_findings:
            cells = (finding.severity, finding.rule, escape_line(str(finding.place)), finding.message, finding.help)
            rows.append(["<br>".join(map(escape_markdown, cell.split("\n"))) for cell in cells])
        blocks.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
    if result.markdown or result.figure:
        blocks.append(result.markdown or fence_code(result.figure, "text"))
    if result.notes:
        blocks.append("\n".join(f"- {escape_markdown(note)}" for note in result.notes))
    if result.diff:
        blocks.append(fence_code(result.diff, "diff"))
    return "\n\n".join(blocks)


def fence_code(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{escape_controls(text).removesuffix(chr(10))}\n{fence}"
