"""OUTPUT as it is stored, and the cache that is compiled from it. Nothing here knows a query."""
