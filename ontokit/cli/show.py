import click

from ontokit.cli import options


@click.command("show")
@click.argument("words", nargs=-1, required=True, metavar="CODE|CUI|TEXT")
@options.sources
@options.db
def command(words: tuple[str, ...], sources: list[str] | None, db: str | None) -> None:
    """Print a concept with its parents, children and codes.

    \b
    ontokit show 428.0
    ontokit show icd10cm:E87.1
    ontokit show ccs:7.2.11
    ontokit show heart failure --sources ICD9CM
    """
    from ontokit.hierarchy import show

    click.echo(show(" ".join(words), sources=sources, db=db))
