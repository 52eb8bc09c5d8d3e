"""SQL text becomes a plan in `binding`, and each pass in `passes` answers one question about a plan."""
