"""Keeps a draft from blocking on rows that the project's own dbt tests let through."""

from collections.abc import Sequence

from dbt_covenant.infer.draft import ContractDraft, DraftField
from dbt_covenant.infer.profile import DbtTest, Profile

# The dbt test that says what each key of a field says.
_TESTS = {"required": "not_null", "unique": "unique", "enum": "accepted_values", "references": "relationships"}


def keep_leniency(draft: ContractDraft) -> None:
    """Turns a promise into a warning, or holds it back, where its dbt test does not block."""
    for field in draft.fields:
        tests = {key: test for key in _TESTS if (test := _find_test(draft.profile, field, key))}
        # A field has one severity for all its promises, so it can only warn if none of its tests blocks.
        may_warn = not any(test.blocks for test in tests.values())
        for key, test in tests.items():
            if key not in field.values or test.blocks:
                continue
            if test.strictness == "warns" and may_warn:
                field.propose("severity", "warning", "as in dbt")
            elif test.strictness == "warns":
                field.hold_back(key, f"{_describe_test(test)}, and the field's other tests block")
            else:
                field.hold_back(key, _describe_test(test))


def explain_lenient_key(profile: Profile, key: Sequence[DraftField]) -> str:
    """Why some fields cannot be the grain, which blocks on any repeat or NULL. Nothing if they can."""
    names = {field.column.name.lower() for field in key}
    on_repeats = [test for test in profile.tests if test.name in ("unique", "unique_combination_of_columns")]
    tests = [_find_test(profile, field, "required") for field in key]
    if key and not any(test.blocks and test.columns <= names for test in on_repeats):
        tests += [test for test in on_repeats if names <= test.columns]
    return next((_describe_test(test) for test in tests if test and not test.blocks), "")


def _find_test(profile: Profile, field: DraftField, key: str) -> DbtTest | None:
    test = profile.find_test(field.column, _TESTS[key])
    if not test and key == "required" and (share := profile.find_test(field.column, "not_null_proportion")):
        # Its threshold is an argument, and is here given as the config that has the same effect.
        return share.model_copy(update={"settings": {"fail_calc": "a share of the rows"}})
    return test


def _describe_test(test: DbtTest) -> str:
    if where := test.settings.get("where"):
        return f"dbt tests {test.name} only where {where}"
    return f"dbt's {test.name} test {'only warns' if test.strictness == 'warns' else 'has a threshold'}"
