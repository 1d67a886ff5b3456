"""From a graph and a list of its nodes to a table, with columns for each path."""
