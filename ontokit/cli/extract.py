import click

from ontokit.cli import options


@click.command("extract")
@click.option(
    "--cuis",
    required=True,
    metavar="FILE|CUI,CUI",
    help="A mapping, a table with a cui column, a file with one CUI a line, or the CUIs.",
)
@options.sources
@click.option(
    "-o",
    "--output",
    default="hierarchy.tsv",
    show_default=True,
    metavar="FILE",
    help="The parent-child table. A name that ends in .graphml gives GraphML.",
)
@options.db
def command(cuis: str, sources: list[str] | None, output: str, db: str | None) -> None:
    """Write the repaired IS-A hierarchy around some concepts.

    It holds their ancestors, descendants and siblings. It follows the sources of the mapped codes
    and those in --sources; with neither, every loaded source. Each repair is listed in a file
    beside it.

    \b
    ontokit extract --cuis mapping.csv
    ontokit extract --cuis mapping.csv --sources ICD9CM,ICD10CM,CCS
    ontokit extract --cuis icd9cm:428 -o heart.graphml
    """
    from learner.progress import log
    from ontokit.hierarchy import extract

    extraction = extract(cuis, sources=sources, db=db, output=output)
    click.echo(extraction.summary(), err=output == "/dev/stdout")
    log.info(f"Wrote {output}.")
