version: 2

sources:
  - name: nycflights13
    tables:
      - name: flights
        config:
          meta:
            external_location: "read_csv('flights.csv', nullstr = ['NA', ''])"
  - name: script
    schema: main
    tables:
      - name: clock
