dialect: duckdb
paths: {contracts: contracts, consumers: consumers, published: models/published, tests: tests/published}
severities: {bypass: warning}
policy: {notice_days: 30, breaking_days: 90, compatibility: backward_transitive}
prohibited: [card_number]
freeze: [{from: 2020-12-20, to: 2021-01-02, reason: The holidays.}]
