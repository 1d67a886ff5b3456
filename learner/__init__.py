"""Rule learning over attributes and concept hierarchies. Import it through `ontokit`."""
