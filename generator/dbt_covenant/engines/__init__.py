"""One record for each warehouse: its names, types, literals, patterns and capabilities."""
