"""Read vocabularies, and write them into the mirror."""
