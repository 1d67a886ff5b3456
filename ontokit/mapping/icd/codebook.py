from ontokit.mapping.systems import code_system as Codebook

__all__ = ["Codebook"]
