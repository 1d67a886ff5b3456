"""Names of conditions to the concepts of one vocabulary."""

from ontokit.mapping.names.index import name_index
from ontokit.mapping.names.matching import map_names, ranked_concepts
from ontokit.mapping.names.vocabulary import best_vocabulary, vocabulary_of

__all__ = ["best_vocabulary", "map_names", "name_index", "ranked_concepts", "vocabulary_of"]
