{% macro check_fresh_by(relation, arguments, facts) %}
    {% set day, deadline = covenant.last_deadline(arguments.calendar, arguments.by) %}
    {% set found = covenant.find_newest(relation, arguments, facts, covenant.day_literal(day, arguments.calendar, arguments.clock)) %}
    {% set missed = '' if found.fresh else '; rows of ' ~ day ~ ' were due at ' ~ covenant.format_moment(deadline) %}
    {{ return({'outcome': 'passed' if found.fresh else 'failed', 'seen': found.seen ~ missed, 'day': day}) }}
{% endmacro %}


{% macro check_max_age(relation, arguments, facts) %}
    {% set limit = covenant.now() - modules.datetime.timedelta(seconds=arguments.seconds) %}
    {% set found = covenant.find_newest(relation, arguments, facts, covenant.moment_literal(limit, arguments.clock)) %}
    {% set missed = '' if found.fresh else '; it had to be ' ~ covenant.format_moment(limit) ~ ' or later' %}
    {{ return({'outcome': 'passed' if found.fresh else 'failed', 'seen': found.seen ~ missed}) }}
{% endmacro %}


{# Rows before `since` are read only to word a failure. #}
{% macro find_newest(relation, arguments, facts, since) %}
    {% set column = arguments.column %}
    {% set query = 'select ' ~ covenant.as_text('max(' ~ column ~ ')') ~ ' as newest, count(*) as total from ' ~ relation %}
    {% set recent = run_query(query ~ ' where ' ~ column ~ ' >= ' ~ since)[0] %}
    {% set fresh = recent[1] > 0 %}
    {% set newest, total = recent if fresh else run_query(query)[0] %}
    {% set zone = ' ' ~ arguments.clock.timezone if arguments.clock.kind == 'timestamp' else '' %}
    {% if newest is none %}
        {{ return({'fresh': false, 'seen': 'no row has a ' ~ column if total else 'the table is empty'}) }}
    {% endif %}
    {% set seen = 'personal, and not shown' if facts.get('personal') else newest ~ zone %}
    {{ return({'fresh': fresh, 'seen': 'the newest ' ~ column ~ ' is ' ~ seen}) }}
{% endmacro %}


{# When the due day's first row landed. `value` is in minutes after the deadline, and negative if it was early. #}
{% macro check_on_time(relation, arguments, facts) %}
    {% set calendar, column = arguments.calendar, arguments.column %}
    {% set day, deadline = covenant.last_deadline(calendar, arguments.by) %}
    {% set start = covenant.day_literal(day, calendar, arguments.clock) %}
    {% set seconds = run_query('select min(' ~ arguments.epoch ~ ') as landed from ' ~ relation ~ ' where ' ~ column ~ ' >= ' ~ start)[0][0] %}
    {% if seconds is none %}
        {{ return({'outcome': 'not_checked', 'seen': 'nothing has landed', 'day': day}) }}
    {% endif %}

    {% set minutes = (seconds | float - deadline.timestamp()) / 60 %}
    {% set landed = modules.datetime.datetime.fromtimestamp([seconds | float, 4000000000] | min, deadline.tzinfo) %}
    {% set older = '(select 1 as found from ' ~ relation ~ ' where ' ~ column ~ ' < ' ~ start ~ ' limit 1)' %}
    {% if landed.date() > day and covenant.count_rows(older) == 0 %}
        {{ return({'outcome': 'not_checked', 'seen': 'a later load replaced the rows of ' ~ day, 'day': day}) }}
    {% endif %}
    {% set measured = {'outcome': 'failed' if minutes > 0 else 'passed', 'day': day} %}
    {% if facts.get('personal') %}
        {{ return(dict(measured, seen='rows of ' ~ day ~ ' landed ' ~ ('after' if minutes > 0 else 'by') ~ ' the deadline')) }}
    {% endif %}
    {% set late = ', ' ~ covenant.format_count(minutes | round(0, 'ceil'), 'minute') ~ ' after the deadline' if minutes > 0 else '' %}
    {{ return(dict(measured, seen='rows of ' ~ day ~ ' landed at ' ~ covenant.format_moment(landed) ~ late, value=minutes, high=0)) }}
{% endmacro %}
