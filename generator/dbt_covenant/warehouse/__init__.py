"""What runs dbt, and what it brings back from the warehouse."""
