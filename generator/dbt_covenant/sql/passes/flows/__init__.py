"""What a query does with amounts: whether it counts them twice, or mixes their units or their currencies."""
