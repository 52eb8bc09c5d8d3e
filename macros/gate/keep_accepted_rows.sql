{# A build that publishes no batch still replaces the views, so the accepted table must have every field that they select. #}
{% macro keep_accepted_rows(accepted, node) %}
    {% set columns = covenant.declared_columns(node) %}
    {% if covenant.relation_exists(accepted) %}
        {% set is_clone, unfit = covenant.is_view(accepted), covenant.find_unfit_columns(accepted, node) %}
        {% if is_clone and not unfit and not covenant.find_missing_columns(accepted, columns) %}
            {{ return(none) }}
        {% endif %}
        {# A clone's values stay in the table that it shows, so it can do without them. #}
        {% do covenant.protect_accepted_values(accepted, unfit) if not is_clone %}
        {% if is_clone or unfit %}
            {% set selected = [] %}
            {% for name, _ in covenant.describe_columns(accepted) %}
                {% set emptied = 'cast(null as ' ~ unfit[name].promised ~ ') as ' if name in unfit else '' %}
                {% do selected.append(emptied ~ adapter.quote(name)) %}
            {% endfor %}
            {% do covenant.rewrite_table(accepted, node, selected) %}
        {% endif %}
    {% endif %}
    {% do covenant.add_columns(accepted, columns) %}
{% endmacro %}


{# The pre-hook of a gated view, which can be selected without its gate. A gate that passed in this run left the right types. #}
{% macro guard_accepted(accepted) %}
    {% set gate = model.name ~ '_v' ~ model.version ~ '_gate' %}
    {% if covenant.is_building() and covenant.run_state().verdicts.get(gate, {}).get('outcome') != 'passed' %}
        {% do covenant.protect_accepted_values(accepted, covenant.find_unfit_columns(accepted, model)) %}
    {% endif %}
    {{ return('') }}
{% endmacro %}


{# The columns whose values may not survive a cast to their field's type, each with the type `stored` and the one `promised`. #}
{% macro find_unfit_columns(table, node) %}
    {% set declared, unfit = covenant.declared_types(node), {} %}
    {% for name, stored in covenant.describe_columns(table) if not covenant.type_fits(stored, declared.get(name | lower, stored)) %}
        {% do unfit.update({name: {'stored': stored, 'promised': declared[name | lower]}}) %}
    {% endfor %}
    {{ return(unfit) }}
{% endmacro %}


{# A view that cast these values would fail, or change them, each time that it is read. #}
{% macro protect_accepted_values(accepted, unfit) %}
    {% for name, types in unfit.items() if covenant.has_rows(accepted, adapter.quote(name) ~ ' is not null') %}
        {% do exceptions.raise_compiler_error(
            'The rows in ' ~ covenant.name_relation(accepted) ~ ' have ' ~ name ~ ' as ' ~ types.stored | lower
            ~ ', and the contract now promises ' ~ types.promised | lower ~ '. Readers keep what they had. Publish a batch of the'
            ~ ' new type first: build the whole contract, without --empty or --sample.'
        ) %}
    {% endfor %}
{% endmacro %}
