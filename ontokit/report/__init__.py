"""Text, HTML, SQL and code lists, from a finished run."""
