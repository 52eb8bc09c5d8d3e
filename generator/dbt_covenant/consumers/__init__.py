"""Where the SQL of consumers comes from."""
