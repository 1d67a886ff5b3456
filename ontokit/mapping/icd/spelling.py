from ontokit.mapping.systems import ICD, code_system, normalise

__all__ = ["ICD", "SHAPES", "normalise"]
SHAPES = {name: code_system(name).shape for name in ICD}
