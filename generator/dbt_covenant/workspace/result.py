"""What a command has to say, before it is given a format."""

from dataclasses import dataclass, field

from dbt_covenant.findings import Finding
from dbt_covenant.wording import format_count


@dataclass
class CommandResult:
    findings: list[Finding] = field(default_factory=list)
    # Sentences for the closing line: what was checked or done.
    summary: list[str] = field(default_factory=list)
    # Lines above the closing line, and below it.
    notes: list[str] = field(default_factory=list)
    next_steps: list[str] = field(default_factory=list)
    # A unified diff.
    diff: str = ""
    # Text whose layout matters, such as a tree.
    figure: str = ""
    # Shown instead of `figure` in Markdown.
    markdown: str = ""
    # What the command made and wrote to no file, such as an exported schema. It is printed as it is.
    document: str | None = None
    # False for a command that only informs, where "No problems found" would mislead.
    is_verdict: bool = True
    # Files whose lines must not be printed, as they may hold personal values.
    unquoted: frozenset[str] = frozenset()
    # Further top-level keys of the JSON object.
    data: dict[str, object] = field(default_factory=dict)

    def __add__(self, other: "CommandResult") -> "CommandResult":
        """Two steps as one result, without repeating what both say."""
        return CommandResult(
            findings=list(dict.fromkeys(self.findings + other.findings)),
            summary=list(dict.fromkeys(self.summary + other.summary)),
            notes=list(dict.fromkeys(self.notes + other.notes)),
            next_steps=list(dict.fromkeys(self.next_steps + other.next_steps)),
            diff=self.diff + other.diff,
            figure="\n\n".join(filter(None, (self.figure, other.figure))),
            markdown=self.markdown + other.markdown,
            unquoted=self.unquoted | other.unquoted,
            data=self.data | other.data,
        )

    @property
    def sorted_findings(self) -> list[Finding]:
        return sorted(dict.fromkeys(self.findings), key=lambda finding: (finding.place, finding.rule))

    @property
    def has_errors(self) -> bool:
        return any(finding.severity == "error" for finding in self.findings)

    @property
    def closing_line(self) -> str:
        severities: list[str] = [finding.severity for finding in set(self.findings)]
        counts = [format_count(severities.count(name), name) for name in ("error", "warning") if name in severities]
        if counts:
            return " ".join([*self.summary, f"Found {' and '.join(counts)}."])
        return " ".join([*self.summary, "No problems found."] if self.is_verdict else self.summary)
