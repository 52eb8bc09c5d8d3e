{# Why rows that were checked for the `earlier` promises must be checked again, or none. #}
{% macro find_tightened_promise(earlier, promises) %}
    {% if not earlier %}
        {{ return('no batch has been checked in full yet') }}
    {% endif %}
    {% for name, promise in promises.items() if name not in earlier or not covenant.follows_from(earlier[name], promise) %}
        {% if name == 'from' %}
            {{ return('`from` or the field of `increment` has changed') }}
        {% elif name.startswith('field ') %}
            {{ return('the ' ~ name ~ (' has changed' if name in earlier else ' is new')) }}
        {% endif %}
        {{ return('the promise ' ~ name ~ (' has changed' if name in earlier else ' is new')) }}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}


{# Whether every row that keeps the `earlier` promise keeps this one. #}
{% macro follows_from(earlier, promise) %}
    {% if earlier.get('is') != promise.get('is') or (promise.get('blocks') and not earlier.get('blocks')) %}
        {{ return(false) }}
    {% elif 'among' in promise %}
        {{ return('among' in earlier and not (set(earlier.among) - set(promise.among))) }}
    {% endif %}
    {% for limit in ('min', 'max') if limit in promise %}
        {% if limit not in earlier or (earlier[limit] is string) != (promise[limit] is string) %}
            {{ return(false) }}
        {% elif earlier[limit] != promise[limit] and (earlier[limit] < promise[limit]) == (limit == 'min') %}
            {{ return(false) }}
        {% endif %}
    {% endfor %}
    {{ return(true) }}
{% endmacro %}
