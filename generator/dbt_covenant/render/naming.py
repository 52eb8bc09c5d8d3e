"""Gives generated models their names under the project's naming macros, and finds the names that dbt would refuse."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from dbt_covenant.contract.model import Contract
from dbt_covenant.findings import Finding
from dbt_covenant.markers import UNKNOWN_NAME
from dbt_covenant.project.nodes import Node
from dbt_covenant.project.project import Project
from dbt_covenant.project.relations import RelationName
from dbt_covenant.render import relations
from dbt_covenant.render.inherited import inherit_model_settings, plan_node
from dbt_covenant.render.properties import model_configs
from dbt_covenant.render.publication import Publication
from dbt_covenant.render.upstreams import Upstreams
from dbt_covenant.rules.generation import PROJECT_CONFLICT


class _PlannedModel(NamedTuple):
    contract: Contract
    node: Node
    # The name that it should have in the warehouse.
    identifier: str


def pin_aliases(publication: Publication, project: Project) -> Publication:
    """Add an `alias` to each model that would lose its name without one, if that gets the name back."""
    contract, aliases = publication.contract, set()
    has_macro = _has_alias_macro(project)
    if contract.publish == "in_place" or not (has_macro or project.config.get("models")):
        return publication
    for name in model_configs(publication, project, has_bare_name=False):
        if "alias" in inherit_model_settings(project, contract, name):
            aliases.add(name)
        elif has_macro:
            plain = _plan_model(publication, name, project)
            pinned = _plan_model(replace(publication, aliased=frozenset({name})), name, project)
            if project.graph.needs_alias(plain.node, pinned.node, plain.identifier):
                aliases.add(name)
    return replace(publication, aliased=frozenset(aliases))


def find_naming_faults(planned: Sequence[Publication], project: Project, upstreams: Upstreams) -> Iterator[Finding]:
    oldest = {publication.contract.model: publication for publication in reversed(planned)}
    models = [
        _PlannedModel(
            each.contract, plan_node(project, each.contract, name, config), relations.name_relation(each.contract, name)
        )
        for each in planned
        if each.contract.publish != "in_place"
        for name, config in model_configs(each, project, oldest[each.contract.model] is each).items()
    ]
    if not models or not project.is_dbt_project:
        return
    reported = set()
    for finding in (*_find_refused(models, project), *_find_clashes(models, project, upstreams)):
        if finding.contract not in reported:
            reported.add(finding.contract)
            yield finding
    if _has_alias_macro(project):
        for model in models:
            if model.contract.name not in reported and (renamed := _report_lost_name(model, project)):
                reported.add(model.contract.name)
                yield renamed


def _has_alias_macro(project: Project) -> bool:
    """Packages' macros are slow to read, and name nothing unless the project dispatches to them."""
    may_have = "macro generate_alias_name" in project.graph.nodes.macros.own_definitions or project.config.get(
        "dispatch"
    )
    return bool(may_have and project.graph.naming_macros["alias"])


def _plan_model(publication: Publication, name: str, project: Project) -> _PlannedModel:
    config = model_configs(publication, project, has_bare_name=False)[name]
    node = plan_node(project, publication.contract, name, config)
    return _PlannedModel(publication.contract, node, relations.name_relation(publication.contract, name))


def _list_identifiers(model: _PlannedModel, project: Project) -> set[str]:
    return {relation.identifier.lower() for relation in project.graph.relations(model.node).values()}


def _report_lost_name(model: _PlannedModel, project: Project) -> Finding | None:
    found = sorted(name for name in _list_identifiers(model, project) if UNKNOWN_NAME not in name)
    is_read = model.node.name in (model.contract.model, relations.bare_name(model.contract))
    if not (found and is_read) or project.graph.keeps_name(model.node, model.identifier):
        return None
    return PROJECT_CONFLICT.finding(
        model.contract.at(),
        f"the project's generate_alias_name builds {model.identifier} as {' or '.join(found)}, whatever its `alias`",
        "Make the macro return `custom_alias_name` when there is one.",
        contract=model.contract.name,
        severity="warning",
    )


def _find_refused(models: list[_PlannedModel], project: Project) -> Iterator[Finding]:
    """The models for which a naming macro raises an error, as one does that allows only certain schemas."""
    own = project.graph.nodes.macros.own
    if not any(re.search(r"generate_\w+_name", each.name) and "raise_compiler_error" in each.source for each in own):
        return
    for model in models:
        if (failure := project.graph.naming_failure(model.node)) and failure.is_raised:
            yield PROJECT_CONFLICT.finding(
                model.contract.at(),
                f"the project's naming macro refuses {model.identifier}: {failure.reason}",
                f"Let the macro accept it. Views go to the contract's `schema`, a gate to {relations.GATE_SCHEMA}.",
                contract=model.contract.name,
            )


def _find_clashes(models: list[_PlannedModel], project: Project, upstreams: Upstreams) -> Iterator[Finding]:
    own = _list_rivals(models, project, upstreams)
    if not own and not _has_alias_macro(project):
        return
    taken: dict[tuple[str, RelationName], str] = {}
    for node in own:
        holder = f"the source {node.source_name}.{node.name}" if node.kind == "source" else node.path
        taken |= dict.fromkeys(_list_places(node, project), holder)
    for model in models:
        for place in _list_places(model.node, project):
            if place in taken:
                target, relation = place
                yield PROJECT_CONFLICT.finding(
                    model.contract.at(),
                    f"{model.identifier} would be built as {relation.schema}.{relation.identifier} on the target "
                    f"{target}, and so is {taken[place]}",
                    "Give the contract another `model` or `schema`, or make the project's generate_alias_name and "
                    "generate_schema_name keep the custom names that they are given.",
                    contract=model.contract.name,
                )
            taken.setdefault(place, model.identifier)


def _list_places(node: Node, project: Project) -> list[tuple[str, RelationName]]:
    """Where it is built. A wildcard in a schema is the target's own, and so the same for all its nodes."""
    return [
        (target, RelationName(*map(str.lower, relation)))
        for target, relation in project.graph.relations(node).items()
        if UNKNOWN_NAME not in relation.identifier
        and (relation.schema != UNKNOWN_NAME or not project.graph.naming_failure(node))
    ]


def _list_rivals(models: list[_PlannedModel], project: Project, upstreams: Upstreams) -> list[Node]:
    """The user's nodes that an alias or a macro gives a generated model's name."""
    graph, names = project.graph, {model.node.name for model in models}
    wanted = {model.identifier.lower() for model in models}
    if _has_alias_macro(project):
        wanted.update(*(_list_identifiers(model, project) for model in models))
    # A node with the very name of a generated model is a fault of its own.
    others = (
        node for node in (*graph.nodes.models, *graph.nodes.seeds, *graph.nodes.snapshots) if node.name not in names
    )
    rivals = [node for node in others if not wanted.isdisjoint(map(str.lower, graph.list_identifiers(node)))]
    # dbt would not object to a view that replaces the very table that it reads.
    for upstream in dict.fromkeys(model.contract.from_ for model in models):
        source = upstreams.find_node(upstream) if upstream and upstream.function == "source" else None
        if source and str(source.definition[-1].get("identifier") or source.name).lower() in wanted:
            rivals.append(source)
    return rivals
