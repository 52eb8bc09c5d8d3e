{# Text as a SQL literal. A caller that writes thousands can pass the engine's `escapes`, to look them up only once. #}
{% macro literal(text, escapes=none) %}
    {% set versions = [text] %}
    {% for special, escaped in (escapes or covenant.engine_record().escapes).items() %}
        {% do versions.append(versions[-1] | replace(special, escaped)) %}
    {% endfor %}
    {{ return("'" ~ versions[-1] ~ "'") }}
{% endmacro %}


{# Some engines cast only simple values to text, so pass the `type` of a value that may not be simple. #}
{% macro as_text(expression, type=none) %}
    {% set engine = covenant.engine_record() %}
    {% set conversion = type and engine.text_conversions and engine.text_conversions.get(covenant.read_type(type).kind) %}
    {{ return(conversion | replace('{0}', expression) if conversion else 'cast(' ~ expression ~ ' as ' ~ engine.text ~ ')') }}
{% endmacro %}


{% macro median(expression) %}
    {{ return(adapter.dispatch('median', 'covenant')('cast(' ~ expression ~ ' as ' ~ covenant.engine_record().double ~ ')')) }}
{% endmacro %}

{% macro default__median(expression) %}
    {{ return('median(' ~ expression ~ ')') }}
{% endmacro %}


{# Rows, each a list of literals, as something to select from. #}
{% macro rows_of(rows, names) %}
    {{ return(adapter.dispatch('rows_of', 'covenant')(rows, names)) }}
{% endmacro %}

{% macro default__rows_of(rows, names) %}
    {{ return('(values\n(' ~ rows | map('join', ', ') | join('),\n(') ~ ')\n) as given (' ~ names | join(', ') ~ ')') }}
{% endmacro %}
