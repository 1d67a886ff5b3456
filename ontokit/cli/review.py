"""`ontokit review`"""

import click

from ontokit.cli import options


@click.command("review")
@click.argument("mapping", metavar="MAPPING")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="The port on 127.0.0.1. Default: any free one.",
)
@click.option("--no-browser", is_flag=True, help="Only print the link.")
@click.option("--curator", metavar="NAME", help="Who signs the decisions. Default: the login name.")
@options.db
def command(mapping: str, port: int, no_browser: bool, curator: str | None, db: str | None) -> None:
    """Settle flagged and unmapped values in a local web page.

    \b
    ontokit review mapping.csv
    """
    from ontokit.review import serve_review

    serve_review(mapping, db=db, port=port, browser=not no_browser, curator=curator)
