"""What a user probably meant by a word that is not known."""

import difflib
from collections.abc import Collection

from dbt_covenant.contract.constraints import CONSTRAINT_KEYS

# Other tools' words for our keys. The first of ours that is legal in the place is suggested.
_OTHER_WORDS = {
    "fields": "columns properties attributes",
    "members": "fields columns properties items children",
    "type": "data_type datatype dtype logicaltype physicaltype",
    "contract": "name id dataset title table",
    "name": "column field column_name id",
    "grain": "primary_key primary_keys primarykey unique_key key keys pk",
    "from": "source ref upstream expression expr sql",
    "classification": "pii sensitivity sensitive personal",
    "description": "doc docs comment",
    "summary": "description note",
    "owner": "team owners maintainer",
    "team": "name group",
    "contact": "email slack channel",
    "rules": "tests data_tests checks quality assertions constraints",
    "assert": "expression sql check test",
    "where": "when filter if condition",
    "freshness": "sla slaproperties servicelevels",
    "max_age": "error_after warn_after threshold",
    "by": "deadline at",
    "field": "column loaded_at_field",
    "volume": "row_count rowcount",
    "within": "tolerance band",
    "sunset": "deprecation_date date until",
    "timezone": "tz zone",
    "prohibited": "forbidden banned",
    "publish": "materialized mode",
    **{name: key.synonyms for name, key in CONSTRAINT_KEYS.items()},
}


def closest(word: str, known: Collection[str]) -> str | None:
    by_lower = {option.lower(): option for option in known}
    close = difflib.get_close_matches(word[:100].lower(), by_lower, n=1, cutoff=0.7)
    return by_lower[close[0]] if close else None


def closest_key(word: str, known: Collection[str]) -> str | None:
    plain = word.lower().replace("-", "_")
    ours = (key for key, words in _OTHER_WORDS.items() if key in known and plain in words.split())
    return next(ours, None) or closest(word, known)


def did_you_mean(word: str, known: Collection[str], otherwise: str = "") -> str:
    close = closest(word, known)
    return f"Did you mean `{close}`?" if close else otherwise
