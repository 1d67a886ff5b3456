"""`ontokit explore`"""

import click


@click.command("explore")
@click.argument("folder", metavar="DIR")
@click.option("--no-browser", is_flag=True, help="Only print the link.")
def command(folder: str, no_browser: bool) -> None:
    """Open a run's report in the browser. It is one file, which can be sent as it is.

    \b
    ontokit explore run
    """
    from ontokit.api.explore import explore

    click.echo(explore(folder, browser=not no_browser).as_uri())
