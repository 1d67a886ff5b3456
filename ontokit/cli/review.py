"""`ontokit review`"""

import signal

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

    # Stop as for Ctrl-C, which lets a save that is under way finish.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    click.get_current_context().call_on_close(lambda: signal.signal(signal.SIGTERM, previous))
    serve_review(mapping, db=db, port=port, browser=not no_browser, curator=curator)
