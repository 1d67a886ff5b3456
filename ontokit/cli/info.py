"""ontokit info"""

import click

from ontokit.cli import options


@click.command("info")
@options.db
def command(db: str | None) -> None:
    """Say what the mirror holds: sources, releases and counts.

    \b
      ontokit info
    """
    from ontokit.mirror import info

    click.echo(info(db))
