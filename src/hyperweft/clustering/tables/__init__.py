"""The default clustering of tables: variables, a search over mixtures, gaps and refits."""
