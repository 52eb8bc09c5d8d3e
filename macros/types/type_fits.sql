{# Whether every value of one warehouse type survives a cast to another. It is an allow-list. #}
{% macro type_fits(seen, promised) %}
    {% if seen | lower == promised | lower %}
        {{ return(true) }}
    {% endif %}
    {% set seen, promised = covenant.read_type(seen), covenant.read_type(promised) %}
    {% if seen.parts or promised.parts %}
        {# Where a cast pairs members by position, another order would give a member the values of another. #}
        {% set order = 'sort' if covenant.engine_record().casts_members_by_name else 'list' %}
        {% set seen_names, promised_names = [seen.parts, promised.parts] | map(order) %}
        {% if seen.kind != promised.kind or seen_names != promised_names %}
            {{ return(false) }}
        {% endif %}
        {% for name, part in seen.parts.items() if not covenant.type_fits(part, promised.parts[name]) %}
            {{ return(false) }}
        {% endfor %}
        {{ return(true) }}
    {% endif %}

    {% if seen.kind == 'exact' and promised.kind == 'exact' %}
        {{ return(seen.scale <= promised.scale and seen.most <= promised.most) }}
    {% elif seen.kind == 'exact' and promised.kind == 'float' %}
        {{ return(seen.scale == 0 and seen.most <= promised.most) }}
    {% elif seen.kind == 'float' and promised.kind == 'float' %}
        {{ return(seen.most <= promised.most) }}
    {% endif %}
    {{ return(seen.kind == promised.kind and seen.get('scale', 0) <= promised.get('scale', 12)) }}
{% endmacro %}
