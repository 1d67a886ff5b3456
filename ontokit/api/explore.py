"""`explore`: open a report."""

import tempfile
import webbrowser
from pathlib import Path

from learner.errors import InputError
from ontokit.comparison.results import Comparison
from ontokit.disclosure.run import published
from ontokit.files import PathLike, run_file, write_text
from ontokit.report.comparison.page import PAGE, comparison_page
from ontokit.report.run_page import REPORT, report_html
from ontokit.study.result import Run


def explore(folder: PathLike | Run | Comparison, *, browser: bool = True) -> Path:
    """Open the page of a run or a comparison.

    Parameters
    ----------
    folder : path, Run or Comparison
        What `learn` or `compare` returned, or the folder that it wrote. For the former, the page
        is written to a temporary folder.
    browser : bool
        Whether to open the page, or only find it.

    Returns
    -------
    Path
        The page, which is one file that can be sent as it is.

    Examples
    --------
    >>> stays = pd.DataFrame({"age": range(100), "died": ["no"] * 70 + ["yes"] * 30})
    >>> ontokit.explore(ontokit.learn(stays, "died=yes"), browser=False).name
    'report.html'
    """
    if isinstance(folder, Run):
        page = _temporary(REPORT, report_html(published(folder)))
    elif isinstance(folder, Comparison):
        page = _temporary(PAGE, comparison_page(folder))
    else:
        page = _saved(Path(folder))
    if browser:
        webbrowser.open(page.as_uri())
    return page


def _temporary(name: str, html: str) -> Path:
    page = Path(tempfile.mkdtemp(prefix="ontokit-"), name)
    write_text(page, html)
    return page


def _saved(given: Path) -> Path:
    pages = [given] if given.suffix == ".html" else [run_file(given, p) for p in (REPORT, PAGE)]
    for page in filter(Path.is_file, pages):
        return page.resolve()
    raise InputError(f"There is no {REPORT} in {given}. Give the folder that learn wrote.")
