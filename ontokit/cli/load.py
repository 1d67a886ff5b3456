"""ontokit load"""

from typing import Any

import click

from ontokit.cli import options


@click.command("load")
@click.argument("source")
@options.sources
@click.option("--languages", metavar="LAT,...", help="UMLS's language codes, or all. Default: ENG.")
@click.option("--broader", is_flag=True, help="Keep the broader and narrower links (RB, RN) too.")
@click.option("--name", metavar="SAB", help="What to call an OBO file's or a table's source.")
@click.option("--release", metavar="LABEL", help="The release, if the source does not say.")
@options.flags("accept")
@options.db
def command(source: str, **given: Any) -> None:
    """Copy UMLS or another ontology into the mirror.

    SOURCE is a META folder of RRF files (plain or gzipped), NLM's Metathesaurus zip, the URL of a
    MySQL or PostgreSQL mirror (only read), a folder or zip of OMOP's vocabulary tables, AHRQ's
    CCSR (zip, CSV or workbook), an OBO file, a table with the columns parent and child, or the word
    sample. It replaces the vocabularies that it brings, and leaves the others.

    \b
      ontokit load umls-2025AA-metathesaurus-full.zip --sources ICD9CM,ICD10CM,RXNORM
      ontokit load mysql://reader@localhost/umls
      ontokit load athena_download
      ontokit load DXCCSR_v2025-1.zip
      ontokit load doid.obo
      ontokit load sample --db study.sqlite
    """
    from ontokit.mirror import load

    click.echo(load(source, **{key: value for key, value in given.items() if value is not None}))
