{% macro check_row_count_band(relation, arguments, facts) %}
    {% set periods = covenant.measure_periods(relation, arguments, facts) %}
    {% set count = periods.figure | int %}
    {% set measured = {'day': periods.day, 'value': count} %}
    {% if periods.empty %}
        {% set seen = 'the table is empty' ~ (', or no row has a ' ~ arguments.column if periods.day else '') %}
        {{ return(dict(measured, outcome='failed', seen=seen)) }}
    {% endif %}

    {% set words = [covenant.format_count(count, 'row') ~ (' on ' ~ periods.day if periods.day else '')] %}
    {% set lows = [arguments['min']] if 'min' in arguments else [] %}
    {% set highs = [arguments['max']] if 'max' in arguments else [] %}
    {% set banded = 'within' in arguments and not periods.shortage %}
    {% if banded %}
        {% set median, low, high = covenant.median_band(periods.earlier, arguments.within) %}
        {% do words.append('median ' ~ covenant.format_number(median)) %}
        {% do lows.extend([0, low | round(0, 'ceil')]) %}
        {% do highs.append(high | round(0, 'floor')) %}
    {% endif %}

    {% set low, high = lows | max if lows else none, highs | min if highs else none %}
    {% if lows and highs %}
        {% do words.append('allowed ' ~ covenant.format_number(low) ~ ' to ' ~ covenant.format_number(high)) %}
    {% elif lows or highs %}
        {% do words.append('allowed at least ' ~ covenant.format_number(low) if lows else 'allowed at most ' ~ covenant.format_number(high)) %}
    {% endif %}
    {% do measured.update(low=low, high=high, seen=words | join(', ')) %}

    {% if (lows and count < low) or (highs and count > high) %}
        {{ return(dict(measured, outcome='failed')) }}
    {% elif 'within' in arguments and not banded %}
        {{ return(dict(measured, outcome='not_checked', seen=periods.shortage)) }}
    {% endif %}
    {{ return(dict(measured, outcome='passed')) }}
{% endmacro %}
