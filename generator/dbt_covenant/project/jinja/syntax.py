"""The parts of dbt's Jinja syntax that several readers need."""

import re

JINJA_EXTENSIONS = ("jinja2.ext.do", "jinja2.ext.loopcontrols")
JINJA_COMMENT = re.compile(r"\{#.*?(?:#\}|\Z)", re.DOTALL)
JINJA_TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
