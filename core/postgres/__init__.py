"""Our database backend: Django's own, with a pool that notices an outage soon and recovers from it at once."""
