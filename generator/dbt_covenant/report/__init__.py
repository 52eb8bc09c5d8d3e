"""`contracts report`: the result log and the contracts, summed up for owners."""
