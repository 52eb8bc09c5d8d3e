"""A contract as a table that SQL can be checked against."""

from dbt_covenant.analysis.catalog import dataset_of
from dbt_covenant.contract.columns import upstream_column, upstream_names
from dbt_covenant.contract.model import Contract, Field
from dbt_covenant.findings import Value
from dbt_covenant.sql.outcomes import ANY_OUTCOME, NOVEL, Outcomes, Scalar, identity_cases
from dbt_covenant.sql.tables import Origin, Table, TableColumn, UnknownPart, Variable


def announced_values(contract: Contract, field: Field) -> list[Value]:
    """The values that a notice promises, and that are not there yet."""
    notices = [notice for notice in contract.notices if (notice.field or "").lower() == field.name.lower()]
    return [*dict.fromkeys(value for notice in notices for value in notice.values if value not in (field.enum or ()))]


def describe_shape(contract: Contract) -> str:
    """All of a contract that its tables are made from."""
    fields = [(field.name, field.from_, field.enum) for field in contract.fields]
    return repr((contract.model, contract.definition_field, fields, contract.stamp, contract.notices))


def published_table(contract: Contract, producer: Table) -> Table:
    """`producer` is what is known of its upstream model, which may carry the enums of other contracts."""
    dataset, variables, columns = dataset_of(contract), [*producer.variables], []
    for field in contract.published_fields:
        column = _describe_field(contract, field, variables)
        if not field.enum and (carried := producer.column((upstream_column(field) or "").lower())):
            column = column._replace(outcomes=Outcomes(carried.outcomes.cases))
        columns.append(column)
    definition_field = contract.definition_field and contract.definition_field.lower()
    return Table(tuple(columns), (UnknownPart("unpromised", dataset),), tuple(variables), dataset, definition_field)


def upstream_table(contract: Contract, producer: Table) -> Table:
    """It has the upstream's columns, and the sources of each are the fields that it becomes."""
    dataset, variables = dataset_of(contract)._replace(upstream=True), [*producer.variables]
    columns = {column.name: column for column in producer.columns}
    for field in contract.fields:
        own = _describe_field(contract, field, variables)
        for name in upstream_names(field) & columns.keys():
            columns[name] = columns[name]._replace(sources=columns[name].sources | own.sources)
        if (name := (upstream_column(field) or "").lower()) and (field.enum or name not in columns):
            columns[name] = own._replace(name=name)
    return Table(tuple(columns.values()), (UnknownPart("unpromised", dataset),), tuple(variables), dataset)


def _describe_field(contract: Contract, field: Field, variables: list[Variable]) -> TableColumn:
    """An enum field gets a variable, which is added to the list."""
    origin, outcomes = Origin(dataset_of(contract), field.name.lower()), ANY_OUTCOME
    if field.enum:
        values: tuple[Scalar, ...] = (None, *field.enum, *announced_values(contract, field))
        if origin.field == (contract.definition_field or "").lower():
            # A filter pins the definition only if it would also keep out one that does not exist yet.
            values += (NOVEL,)
        outcomes = Outcomes({len(variables): identity_cases(values)})
        variables.append(Variable(origin, values))
    return TableColumn(origin.field, frozenset({origin}), outcomes)
