{#
    The pre-hook of a published view. dbt's persist_docs would put the whole Markdown page into the warehouse, so the
    running node is given the plain words that stand before the page's first heading. The manifest keeps the page.
#}
{% macro plain_comments() %}
    {% if execute %}
        {% set re = modules.re %}
        {% set head = model.description.split('\n\n#### ')[0] %}
        {% set head = re.sub('\\\\(.)|\\*\\*|<([^>]*)>', '\\1\\2', head) %}
        {% set head = head | replace('&#124;', '|') | replace('&#58;', ':') | replace('&lt;', '<') | replace('&amp;', '&') %}
        {% do model.update(description=covenant.as_comment(head)) %}
        {% for column in model.columns.values() %}
            {% do column.update(description=covenant.as_comment(re.sub('(?m)^    ', '', column.description))) %}
        {% endfor %}
        {% do adapter.dispatch('fit_comments', 'covenant')(model) %}
    {% endif %}
    {{ return('') }}
{% endmacro %}


{#
    Comments come back in dbt's catalog, which `docs generate --static` pastes into a script element, and dbt refuses a
    comment that holds its own quoting mark. A zero-width space makes both harmless.
#}
{% macro as_comment(text) %}
    {{ return(modules.re.sub('(?i)<(?=/script|!--)|\\$(?=dbt_comment_literal_block)', '\\g<0>\u200b', text)) }}
{% endmacro %}


{% macro default__fit_comments(node) %}{% endmacro %}
