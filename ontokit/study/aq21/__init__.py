"""AQ21's own project files: run one, or write a finished run as one."""

from ontokit.study.aq21.running import is_project, run_project
from ontokit.study.aq21.writing import project_text

__all__ = ["is_project", "project_text", "run_project"]
