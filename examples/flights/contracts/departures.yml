contract: departures
version: 1.0.0
description: One row for each flight that did leave.
owner: {team: operations, contact: "#operations"}
from: ref('stg_departures')
publish: gated
grain: [flight_date, carrier, flight_number, origin]
increment: {field: departed_at}
fields:
  - {name: flight_date, type: date}
  - {name: carrier, type: string}
  - {name: flight_number, type: bigint}
  - {name: origin, type: string}
  - {name: departed_at, type: timestamp, timezone: America/New_York, required: true}
calendar: {timezone: America/New_York}
volume: {field: flight_date, within: 40%, trailing: 7}
# A departure is taken to be reported as it happens, so the day's first one is when its data starts to land.
freshness: {field: departed_at, by: "06:00"}
consumers:
  - {name: staffing_forecast, team: ground services, reads: [origin, departed_at]}
  - {name: runway_fees, team: billing, reads: [flight_date, carrier, origin]}
