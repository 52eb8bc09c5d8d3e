"""Drafting a contract from a dataset as it is."""
