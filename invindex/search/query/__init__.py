"""From the text of a query to its nodes, which match and score themselves."""
