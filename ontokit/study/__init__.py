"""From a table, a mapping and a hierarchy to a tested model."""
