"""Works out what is certain about the rows of a plan: its keys, its NULLs and its values. In doubt, nothing is."""
