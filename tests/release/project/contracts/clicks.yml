contract: clicks
version: 1.0.0
kind: event
owner: {team: web, contact: "#web"}
fields:
  - {name: page, type: string, required: true, enum: [home, cart]}
