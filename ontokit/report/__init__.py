"""Text, pages and the folder of a finished run."""
