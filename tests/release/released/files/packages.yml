packages:
  - local: vendor/covenant
