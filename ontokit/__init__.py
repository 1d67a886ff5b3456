"""Map ICD codes to UMLS concepts, and learn short rules about disease groups."""
