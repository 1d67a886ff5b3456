"""AQ21's own project files: run one, or write a finished run as one."""

from ontokit.aq21.run import is_project, run_project
from ontokit.aq21.write import project_text

__all__ = ["is_project", "project_text", "run_project"]
