"""The keywords that several public functions and estimators share, each described once."""

import inspect
import re
from typing import Any, TypeVar

Documented = TypeVar("Documented", bound=Any)


def _shared() -> None:
    """
    data : path, DataFrame or Cohort
        The table, with a row for each patient or stay. A cohort brings its columns' roles.
    output : path, optional
        The folder to write. Without it, nothing is written.
    min_cell : int
        Mask counts from 1 to `min_cell` - 1 in the report and the text. CMS asks for 11.
    codes : str or list of str, optional
        ``COLUMNS[:SYSTEM]``: names or globs of the columns that together hold one set of codes,
        as in ``"dx*"`` or ``"dx1,dx2:icd10cm"``. Each item of a list is a set of its own.
    structured : str or list of str, optional
        ``COLUMN[:SYSTEM]``: a column with one code from a hierarchy.
    nominal : str or list of str, optional
        Columns whose numbers are categories.
    ordinal : str, list of str or dict, optional
        Ordered categories, as ``"stage=I,II,III"`` or ``{"stage": ["I", "II", "III"]}``.
    ignore : str or list of str, optional
        Columns that are no predictors.
    id : str, optional
        The column that names the patient. No patient lands on both sides of a split.
    long : path or DataFrame, optional
        A second table with one code a row, joined on `key`.
    key : str, optional
        The column that joins `long` to the data.
    system_column : str, optional
        A column that says ICD-9 or ICD-10 for each row.
    missing : str or list of str, optional
        Values or globs that mean "unknown" in every column, as in ``"-9,ZZZ*"``. The model keeps
        them.
    encoding : str, optional
        The text encoding of the files, where it is not found rightly.
    where : str, optional
        Keep only the rows that meet these conditions, as in ``"[age >= 65] & [dx has 428]"``.
    weights : str, optional
        The column of a survey's weights. Risks are then weighted.
    strata : str, optional
        The column of a survey's strata.
    psu : str, optional
        The column of a survey's primary sampling units, numbered within their strata or not.
    by : str or list of str, optional
        Give the held-out figures for each value of these columns too. A condition, such as
        ``"age>=65"``, makes two groups.
    rules : path or list of str, optional
        Fit and test these rules, one premise a line, with no search.
    ontology : bool
        Whether codes count under their ancestors. If not, each code stands alone.
    mapping : path, optional
        A mapping from `map_codes`, with its curator's decisions.
    hierarchy : path, optional
        Parent-child pairs from `extract`.
    sources : list of str, optional
        The vocabularies whose hierarchies are followed, such as ``["ICD9CM", "CCS"]``.
    only : str or list of str, optional
        Rules may name concepts of these sources alone. ``"CCS"`` serves both ICD eras.
    exclude : str or list of str, optional
        Codes, ranges or concepts to ban, with all that lies under them.
    strict : bool
        Stop if any value is flagged or unmapped.
    db : path or URL, optional
        The mirror. By default ``$ONTOKIT_DB``, or else a file that starts with the sample.
    max_rules : int, optional
        The most rules for each class (AQ), or terms in all.
    max_conditions : int, optional
        The most conditions in a rule.
    min_support : int, optional
        The fewest positives that a rule may cover.
    min_depth : int
        Use only concepts at least this many links below the root.
    construct : bool
        Also try counts across columns, and equalities between them.
    chimerge : int, optional
        Cut each numeric column into this many intervals.
    max_attributes : int, optional
        Keep this many plain columns, by their gain ratio.
    w : float
        In the quality Q(w), the weight of coverage against consistency.
    mode : {"pd", "atf", "tf"}
        AQ: pattern discovery, or approximate or strict theory formation.
    maxstar : int
        AQ: the rules kept while a star grows.
    maxrule : int
        AQ: the rules kept from each star.
    epsilon : float
        AQ: where a theory cuts the gap between two numbers.
    ambiguity : {"keep", "positive", "negative", "majority", "ignore"}, optional
        AQ: the class of equal rows that disagree.
    trim : {"general", "optimal", "specific"}
        AQ: how far a rule shrinks toward its positives.
    min_unique : int
        AQ: drop rules that alone cover fewer positives.
    lef : str, optional
        AQ: the criteria for choosing rules, as in ``"MaxQ:0.1,MinNumSelectors"``.
    significance : float
        AQ: the level that each condition must pass. 1 turns the test off.
    exceptions : bool
        AQ: add an exception where one improves a rule.
    list_exceptions : bool
        AQ: list by row number the negatives that each rule covers.
    source : {"mixed", "forest", "residual"}
        Ensemble: where candidate rules come from.
    linear : bool
        Ensemble: also use linear terms.
    method : {"aq", "ensemble", "score"}
        AQ21 rules, a weighted rule ensemble, or a points score.
    seed : int
        The same seed gives the same model.
    jobs : int
        Threads. The model does not depend on their number.
    flexible : bool
        Give a row that no rule covers the rule that it comes closest to.
    positive : label, optional
        Of two classes, the one that the rules describe. By default the rarer.
    random_state : int, RandomState or None
        The same seed gives the same model.
    n_jobs : int, optional
        Threads; -1 takes every core. The model does not depend on their number.
    """


def documented(target: Documented) -> Documented:
    """Complete a docstring's Parameters section from the shared ones, in the signature's order."""
    if found := re.search(r"(?s)Parameters\n-+\n(.*?)\n\n", inspect.getdoc(target) or ""):
        entries = _entries(inspect.getdoc(_shared) or "") | _entries(found[1])
        listed = "\n".join(entries[name] for name in inspect.signature(target).parameters)
        target.__doc__ = found.string[: found.start(1)] + listed + found.string[found.end(1) :]
    return target


def _entries(section: str) -> dict[str, str]:
    return {entry.split()[0]: entry for entry in re.split(r"\n(?=\w)", section)}
