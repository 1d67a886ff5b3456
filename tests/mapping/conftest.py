import pytest

from ontokit.mirror import load, open_mirror
from tests.mirror.releases import atom, write_release

ATOMS = [
    atom("CL1", "Septicemia", "ICD9CM", "038.9"),
    atom("CL2", "Hearing loss", "ICD9CM", "389", tty="HT"),
    atom("CL3", "Heart failure", "ICD9CM", "428.0"),
    atom("CL4", "Fractures", "ICD9CM", "800-829.99", tty="HT"),
    atom("CL4", "Fracture, cause unspecified", "ICD9CM", "E887", aui="A41"),
    atom("CL5", "One meaning", "ICD9CM", "401.9"),
    atom("CL6", "Another meaning", "ICD9CM", "401.9"),
    atom("CL7", "Withdrawn", "ICD9CM", "599.7").replace("|N||", "|O||"),
    atom("CL10", "An entry term", "ICD9CM", "428.0", tty="ET"),
    atom("CL11", "Infection", "ICD9CM", "042"),
    atom("CL11", "Infections", "ICD9CM", "042-042.99", aui="A42", tty="HT"),
    atom("CL12", "Cold", "Zoo", "12345"),
    atom("CL13", "Cold", "Zoo", "ab-1"),
]
RETIRED = ["CL8|2020AA|SY|||CL3|Y|", "CL9|2020AA|DEL|||||", "CL20|2020AA|RO|||CL1|Y|"]


@pytest.fixture(scope="session")
def made_up_release(tmp_path_factory):
    """A few real codes on made-up concepts, with the oddities of a release."""
    return write_release(tmp_path_factory.mktemp("META"), MRCONSO=ATOMS, MRCUI=RETIRED)


@pytest.fixture
def made_up(made_up_release, db):
    load(made_up_release, db=db)
    return open_mirror(db)
