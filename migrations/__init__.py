"""Alembic migrations of the mirror. Opening a mirror runs those that it lacks.

After adding one, set `REVISION` in ontokit/mirror/schema.py to its id.
"""
