"""Follows each value of an enum through a plan, to find the values that have no branch."""
