name: covenant
version: "0.1.0"
config-version: 2
require-dbt-version: [">=1.10.8", "<2.0.0"]
profile: covenant_shop

flags:
  send_anonymous_usage_stats: false

macro-paths: [macros]

# This folder is both the dbt package and an example shop. A project that installs the package has a
# profile of its own, so it gets the macros and none of the shop.
model-paths: ["{{ 'models' if target.profile_name == 'covenant_shop' else 'no_example' }}"]
seed-paths: ["{{ 'seeds' if target.profile_name == 'covenant_shop' else 'no_example' }}"]
test-paths: ["{{ 'tests/example_shop' if target.profile_name == 'covenant_shop' else 'no_example' }}"]

on-run-end:
  - "{{ covenant.finish_run(results) }}"
