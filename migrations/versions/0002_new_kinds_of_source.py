"""Mark a mirror that the first release would misread. No table changes.

Such a mirror may hold OMOP or the bundled ICD-10-PCS, and its sample does not link codes to CCS.
"""

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    pass
