# yaml-language-server: $schema=../../fact.schema.json
pointer: "ARCHITECTURE: time-zones"
summary: Store UTC; a day pass ends at midnight in its city's zone
content: |
  Store and send all times in UTC. A day pass ends at midnight in the time zone of its
  city, so compute that with zoneinfo and never by adding 24 hours: two days a year are 23
  and 25 hours long.
keywords: utc dst dates
checks:
  - forbid: '\bdatetime\.(now|utcnow)\(\)'
    in: ["*.py"]
    skip: [comments, strings]
    bad: started = datetime.now()
    good: started = datetime.now(UTC)
author: dev@example.com
created: 2026-04-15T13:03:00Z
