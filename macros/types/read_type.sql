{#
    A warehouse's type as its `kind`, with the types of its `parts` if it is a container.
    For a number, `most` is the largest whole number up to which it holds every one, and `scale` its decimal places.
    A time that states its decimal places has a `scale` too.
#}
{% macro read_type(written) %}
    {% set re, text = modules.re, written | lower | trim %}
    {% set list = re.fullmatch('(?s)(.*)\\[\\d*\\]', text) %}
    {% set container = re.fullmatch('(?s)(array|map|struct|row) ?[<(](.*)[>)]', text) %}
    {% if list %}
        {{ return({'kind': 'array', 'parts': {0: list[1]}}) }}
    {% elif container %}
        {% set kind = 'struct' if container[1] == 'row' else container[1] %}
        {{ return({'kind': kind, 'parts': covenant.type_parts(container[2], kind == 'struct')}) }}
    {% endif %}

    {% set decimal = re.fullmatch('(?:decimal|numeric|bignumeric|number) ?\\( ?(\\d+)(?:, ?(\\d+))? ?\\)', text) %}
    {% if decimal %}
        {% set scale = decimal[2] | int %}
        {{ return({'kind': 'exact', 'most': 10 ** (decimal[1] | int - scale) - 1, 'scale': scale}) }}
    {% endif %}
    {% set name = re.sub('(?s) ?\\(.*\\)', '', text) %}
    {% set found = covenant.find_type_meaning(name) %}
    {% set digits = re.match('time(?:stamp)?\\((\\d+)\\)', text) %}
    {{ return(dict(found, scale=digits[1] | int) if digits else found) }}
{% endmacro %}


{% macro find_type_meaning(name) %}
    {% set own = covenant.engine_record().type_meanings %}
    {% if name in own %}
        {{ return(own[name]) }}
    {% endif %}
    {% for names, meaning in covenant.common_type_meanings().items() if name in names.split('|') %}
        {{ return(meaning) }}
    {% endfor %}
    {{ return({'kind': name}) }}
{% endmacro %}


{# The text between a container's brackets, split at its own commas: by member name, or else by position. #}
{% macro type_parts(text, named) %}
    {% set pieces, open = [''], [] %}
    {% for token in modules.re.findall('(?s)"[^"]*"|`[^`]*`|\'[^\']*\'|[^"`\'<>(),]+|.', text) %}
        {% do open.append(token) if token in ('<', '(') %}
        {% do open.pop() if token in ('>', ')') %}
        {% do pieces.append('' if token == ',' and not open else pieces.pop() ~ token) %}
    {% endfor %}
    {% set parts = {} %}
    {% for piece in pieces %}
        {% set member = modules.re.fullmatch('(?s) ?(?:["`](.+?)["`]|([^:<("`]+(?=:)|[^ :]+))[ :]+(.*)', piece) if named %}
        {% do parts.update({member[1] or member[2]: member[3]} if member else {loop.index0: piece}) %}
    {% endfor %}
    {{ return(parts) }}
{% endmacro %}
