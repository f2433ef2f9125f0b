"""Pictures of results, and a page about one that can be sent on."""
