"""The curator's page: a local server over one mapping file."""

from ontokit.review.server import serve_review

__all__ = ["serve_review"]
