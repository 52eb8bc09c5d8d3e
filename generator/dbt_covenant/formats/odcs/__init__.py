"""The Open Data Contract Standard, version 3: reading it as contracts, and writing contracts in it."""
