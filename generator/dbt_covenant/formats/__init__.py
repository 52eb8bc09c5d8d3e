"""Other formats for contracts and schemas, in and out."""
