{# Trino has no exact median. #}
{% macro trino__median(expression) %}{{ return('approx_percentile(' ~ expression ~ ', 0.5)') }}{% endmacro %}
