"""A project that is configured in every place that dbt looks."""

FILES = {
    "profiles.yml": """
        shop:
          target: dev
          outputs:
            dev: {type: duckdb, path: shop.duckdb}
            prod: {type: duckdb, path: data/live.duckdb, schema: analytics}
        """,
    "dbt_project.yml": """
        name: shop
        profile: shop
        flags: {send_anonymous_usage_stats: false}
        vars:
          money: finance
          people: "{{ ref('countries') }}"
        models:
          +tags: everywhere
          shop:
            +meta: {tier: 1, team: data}
            staging:
              +schema: staging
              +grants: {select: [analyst]}
              old: {+enabled: false}
            marts:
              +materialized: table
              +schema: "{{ 'marts' if target.name == 'prod' else 'try' }}"
              +post-hook: "analyze {{ this }}"
              +event_time: created_at
              only_live: {+enabled: "{{ (target.name == 'prod') | as_bool }}"}
              dim:
                v1: {+materialized: view}
        data_tests:
          +limit: 50
          shop:
            +error_if: "{{ '> 5' if target.name == 'prod' else '!= 0' }}"
            source_unique_raw_orders_id: {+severity: warn}
            marts:
              +where: id < 9
              accepted_values_facts_id__1__2: {+warn_if: "> 1", +severity: error}
              not_null_dim_v2_id: {+fail_calc: sum(1)}
        seeds:
          shop:
            +schema: seeds
            unused: {+enabled: false}
        snapshots:
          shop:
            history:
              fixed: {+tags: [kept]}
        sources:
          shop:
            raw:
              gone: {+enabled: false}
        """,
    "macros/names.sql": """
        {% macro generate_schema_name(custom_schema_name, node) -%}
          {%- if node.resource_type == 'seed' -%} {{ custom_schema_name }}
          {%- elif 'nightly' in node.config.tags -%} {{ node.fqn[1] }}_{{ node.path.split('/')[-1][:3] }}
          {%- elif target.name == 'ci' -%} pr_{{ node.config.materialized }}
          {%- elif node.name == 'stg_orders' -%} {{ generate_schema_name_for_env(custom_schema_name, node) }}
          {%- else -%} {{ dbt.default__generate_schema_name(custom_schema_name, node) }}
          {%- endif -%}
        {%- endmacro %}
        {% macro default__generate_alias_name(custom_alias_name=none, node=none) -%}
          {%- set name = custom_alias_name or node.name ~ ('_v' ~ node.version if node.version else '') -%}
          {{ return(name if target.name == 'prod' else 'x_' ~ name) }}
        {%- endmacro %}
        """,
    "macros/more.sql": """
        {% macro orders() %}{{ inner() }}{% endmacro %}
        {% macro inner() %}{{ ref('stg_orders') }}{% endmacro %}
        {% macro nightly(key) %}
          {{ config(materialized='incremental', unique_key=key, incremental_strategy='append', tags='nightly') }}
        {% endmacro %}
        """,
    "seeds/countries.csv": "code,name\nse,Sweden\n",
    "seeds/unused.csv": "a\n1\n",
    "models/sources.yml": """
        sources:
          - name: raw
            schema: "landing_{{ target.name }}"
            config: {event_time: loaded_at}
            tables:
              - name: orders
                identifier: ORDERS_2
                columns: [{name: id, data_type: bigint, data_tests: [unique]}]
              - name: gone
          - {name: crm, database: other, tables: [{name: people}]}
        groups:
          - {name: finance, owner: {name: Finance}}
        """,
    "models/staging/stg_orders.sql": """
        {{ config(alias='orders', grants={'+select': 'bi'}, meta={'tier': 2}, full_refresh=false) }}
        select * from {{ source('raw', 'orders') }}
        """,
    "models/staging/old/stg_orders.sql": "select 1",
    "models/staging/old/back.sql": "{{ config(enabled=true, materialized='ephemeral') }} select 1",
    "models/marts/facts.sql": """
        {{ nightly(['id', 'day']) }}
        {{ config(tags=['big'], database='other' if execute else none) }}
        select * from {{ orders() }}, {{ var('people') }}, {{ ref('dim') }}, {{ ref('dim', v=1) }}
        """,
    "models/marts/only_live.sql": "select 1",
    "models/marts/off.sql": "select 1",
    "models/marts/scored.py": """
        def model(dbt, session):
            dbt.config(schema="science")
            return dbt.ref("facts")
        """,
    "models/staging/learned.py": "def model(dbt, session):\n    return dbt.ref('back')\n",
    "models/marts/dim_v1.sql": "select 1 as id",
    "models/marts/dim_new.sql": "{{ config(event_time='changed_at') }} select * from {{ ref('shop', 'back') }}",
    "models/marts/dim_v3.sql": "select 1 as id",
    "models/marts/marts.yml": """
        models:
          - name: "off"
            config: {enabled: false}
          - name: facts
            description: One row a day.
            config: {group: "{{ var('money') }}", access: private, materialized: view, database: archive}
            data_tests:
              - not_null: {arguments: {column_name: day}, config: {where: id > 0}}
            columns:
              - name: id
                tests:
                  - unique
                  - accepted_values: {arguments: {values: [1, 2]}, config: {severity: warn}}
          - name: scored
            group: finance
          - name: dim
            access: public
            latest_version: 2
            config: {contract: {enforced: true}}
            constraints: [{type: primary_key, columns: [id]}]
            columns:
              - {name: id, data_type: int, constraints: [{type: not_null}], data_tests: [not_null]}
              - {name: label, data_type: text}
            versions:
              - {v: 1, config: {alias: dim_legacy}, columns: [{include: all, exclude: [label]}]}
              - {v: 2, defined_in: dim_new, columns: [{name: label, data_type: int}, {name: more, data_type: date}]}
              - {v: 3, config: {enabled: false}}
        """,
    "snapshots/history.sql": """
        {% snapshot fixed %}
          {{ config(target_schema='history', unique_key='id', strategy='check', check_cols='all') }}
          select * from {{ ref('stg_orders') }}
        {% endsnapshot %}
        """,
    "snapshots/more.yml": """
        snapshots:
          - name: people_history
            relation: source('crm', 'people')
            config: {schema: snapshots, unique_key: id, strategy: check, check_cols: all}
        """,
}


def write_configured(scratch):
    for path, content in FILES.items():
        scratch.write(path, content)
    return scratch
