"""Text, HTML, SQL and code lists, from a finished run."""

from ontokit.report.explorer import explore
from ontokit.report.exports import export

__all__ = ["explore", "export"]
