{#
    Compares a major with the one before, which is `to`. It names the fields that differ, and never shows their values.
    key, old_key: each side's key. columns: the fields to compare, each with its name in `sql`, its `type`, and `old_sql` if that differs.
    same_rows: whether a key must be on both sides. gates: the candidate model of each side that has one.
#}
{% macro check_major_parity(relation, arguments, facts) %}
    {% if '__dbt__cte__' in relation ~ arguments.to %}
        {{ return({'outcome': 'not_checked', 'seen': 'an ephemeral model cannot be compared'}) }}
    {% endif %}
    {% set key, conditions = [], ['1 = 1'] %}
    {% for expression in arguments.key %}
        {% do key.append('coalesce(newer.covenant_part_' ~ loop.index ~ ', older.covenant_part_' ~ loop.index ~ ')') %}
    {% endfor %}
    {% for side, name in arguments.get('gates', {}).items() %}
        {% set gate = covenant.inspect_gate(graph.nodes['model.' ~ model.package_name ~ '.' ~ name]) %}
        {% if gate.get('behind') %}
            {{ return({'outcome': 'not_checked', 'seen': gate.behind}) }}
        {% elif gate.get('held') %}
            {% do conditions.append('not ' ~ covenant.is_among(key, gate.held, arguments.old_key if side == 'old' else arguments.key)) %}
        {% endif %}
    {% endfor %}

    {% set differences = covenant.list_differences(arguments) %}
    {% set pairs %}
        ({{ covenant.select_side(relation, arguments.key, arguments.columns, 'sql') }}) as newer
        full outer join ({{ covenant.select_side(arguments.to, arguments.old_key, arguments.columns, 'old_sql') }}) as older
            on {% for part in key %}newer.covenant_part_{{ loop.index }} = older.covenant_part_{{ loop.index }}{{ ' and ' if not loop.last }}{% endfor %}
        where {{ conditions | join(' and ') }}
    {% endset %}
    {% set differs = '(' ~ (differences | map(attribute=1) | join(' or ') or '1 = 0') ~ ')' %}
    {% set query %}
        select count(*) as total, count(case when {{ differs }} then 1 end) as differing
            {%- for words, condition in differences %}, count(case when {{ condition }} then 1 end) as count_{{ loop.index }}{% endfor %}
        from {{ pairs }}
    {% endset %}
    {% set counts = run_query(query)[0] %}
    {% set aside = '; keys that a gate holds back are left out' if conditions | length > 1 else '' %}
    {% if counts[1] == 0 %}
        {{ return({'outcome': 'passed', 'seen': 'no difference in ' ~ covenant.format_count(counts[0], 'key') ~ aside}) }}
    {% endif %}

    {% set found = [] %}
    {% for words, condition in differences %}
        {% do found.append(words ~ ' (' ~ covenant.format_count(counts[loop.index + 1], 'key') ~ ')') if counts[loop.index + 1] %}
    {% endfor %}
    {% set example = covenant.find_differing_key(key, arguments.key_names, pairs ~ ' and ' ~ differs) if arguments.get('key_names') else '' %}
    {{ return({
        'outcome': 'failed',
        'seen': covenant.format_number(counts[1]) ~ ' of ' ~ covenant.format_count(counts[0], 'key') ~ ': ' ~ found | join(', ') ~ example ~ aside,
        'value': counts[1] | int,
    }) }}
{% endmacro %}


{# A key with a NULL in it is left to the `required` check. Few engines can compare nested values, so their text is compared. #}
{% macro select_side(relation, key, columns, spelling) %}
    {% set selected = [] %}
    {% for expression in key %}
        {% do selected.append(expression ~ ' as covenant_part_' ~ loop.index) %}
    {% endfor %}
    {% for column in columns %}
        {% set is_nested = covenant.read_type(column.type).kind in ('json', 'array', 'struct', 'map') %}
        {% set name = column.get(spelling, column.sql) %}
        {% do selected.append((covenant.as_text(name, column.type) if is_nested else name) ~ ' as covenant_value_' ~ loop.index) %}
    {% endfor %}
    {{ return('select ' ~ selected | join(', ') ~ ' from ' ~ relation ~ ' where ' ~ key | join(' is not null and ') ~ ' is not null') }}
{% endmacro %}


{# Each way in which a key can differ, as words and a condition. A sample may hold other keys on each side. #}
{% macro list_differences(arguments) %}
    {% set differences, on_both = [], 'newer.covenant_part_1 is not null and older.covenant_part_1 is not null' %}
    {% for column in arguments.columns %}
        {% set value = 'covenant_value_' ~ loop.index %}
        {% do differences.append([column.sql | trim('"`') ~ ' differs', '(' ~ on_both ~ ' and newer.' ~ value ~ ' is distinct from older.' ~ value ~ ')']) %}
    {% endfor %}
    {% if arguments.same_rows and not covenant.is_sample() %}
        {% do differences.append(['only in this major', 'older.covenant_part_1 is null']) %}
        {% do differences.append(['only in the major before', 'newer.covenant_part_1 is null']) %}
    {% endif %}
    {{ return(differences) }}
{% endmacro %}


{% macro find_differing_key(key, names, differing) %}
    {% set query %}
        select {% for part in key %}{{ covenant.as_text(part) }} as shown_{{ loop.index }}{{ ', ' if not loop.last }}{% endfor %}
        from {{ differing }}
        order by {{ key | join(', ') }}
        limit 1
    {% endset %}
    {% set shown = [] %}
    {% for row in run_query(query) %}
        {% for name in names %}
            {% do shown.append(name ~ ' = ' ~ covenant.format_value(row[loop.index0])) %}
        {% endfor %}
    {% endfor %}
    {{ return('; the first is ' ~ shown | join(', ') if shown else '') }}
{% endmacro %}


{# behind: why the gate's readers do not see upstream's latest rows. held: a query for the rows that it holds back. #}
{% macro inspect_gate(candidate) %}
    {% set home, meta = covenant.node_relation(candidate), candidate.config.meta %}
    {% set batches = home.incorporate(path={'identifier': covenant.name_gate_table(candidate, 'batches').identifier}) %}
    {% set rejects = home.incorporate(path={'identifier': covenant.rejects_relation(candidate).identifier}) %}
    {% set reasons = {'rolled_back': 'is shut', 'refused': 'refused its last batch', 'resumed': 'has taken no batch since its rollback'} %}
    {% if covenant.has_table(batches) %}
        {% for row in run_query('select event from ' ~ batches ~ ' order by event_number desc limit 1') if row[0] in reasons %}
            {{ return({'behind': 'the gate of ' ~ meta.contract ~ ' ' ~ meta.contract_version ~ ' ' ~ reasons[row[0]]}) }}
        {% endfor %}
        {% set is_open = 'covenant_resolved_at is null' %}
        {% set has_quarantine = 'quarantine' in meta.get('gate', {}) and covenant.has_table(rejects) %}
        {% if has_quarantine and not covenant.find_missing_columns(rejects, ['covenant_resolved_at']) and covenant.has_rows(rejects, is_open) %}
            {{ return({'held': '(select * from ' ~ rejects ~ ' where ' ~ is_open ~ ')'}) }}
        {% endif %}
    {% endif %}
    {{ return({}) }}
{% endmacro %}
