"""A form of a query in which refactoring changes nothing. Two queries with one signature give the same rows."""
