"""`ontokit demo`"""

import click


@click.command("demo")
@click.option("-o", "--output", default="ontokit-demo", show_default=True, metavar="DIR")
def command(output: str) -> None:
    """Run a whole study on a synthetic cohort, and show each command.

    \b
    ontokit demo -o first-study
    """
    from ontokit.api.demo import demo

    demo(output)
