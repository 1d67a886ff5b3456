from ontokit.mapping.systems import CodeFormat

__all__ = ["CodeFormat"]
