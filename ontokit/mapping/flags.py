"""Why a value was repaired, or needs a curator. The names are those in the mapping file."""

TIDIED = "tidied"
DECIMAL_COMMA = "decimal comma"
ZEROS_RESTORED = "zeros restored"
ZEROS_REMOVED = "zeros removed"
FILLER = "filler removed"
HYPHENS = "hyphens removed"
FLOAT = "saved as a float"
CLIPPED = "kept as a heading"
NORMALISED = "normalised name"
COMPOUND = "compound name"

SEVERAL_READINGS = "several readings"
SEVERAL_CUIS = "several CUIs"
NO_SUCH_CODE = "no such code"
FIFTH_CHARACTER = "fifth character"
ZERO_MISSING = "zero missing"
MISPLACED_DOT = "misplaced dot"
MISTYPED = "mistyped"
WITHIN_TEXT = "code within text"
OTHER_SYSTEM = "another system"
OBSOLETE = "obsolete"
RETIRED = "retired"
NEAR_MATCH = "near match only"
EVERYDAY = "everyday name"
INCLUSION_TERM = "inclusion term"
WIDE_CUI = "CUI shared with a wide group"
SPREADSHEET = "date or number"
NOT_FOUND = "not found"
STALE = "stale decision"
SUGGESTED = "decided elsewhere"
EDITED = "edited by hand"

REPAIRS = {
    TIDIED: "Padding, quotes, dashes, daggers or letter case were put right.",
    DECIMAL_COMMA: "A comma stood for the dot.",
    ZEROS_RESTORED: "Leading zeros were lost, and only one code fits.",
    ZEROS_REMOVED: "The value was filled with leading zeros, and only one code fits.",
    FILLER: "An X filled the place of a fourth character that the code does not have.",
    HYPHENS: "An NDC with hyphens was filled with zeros to its 11 digits.",
    FLOAT: "The value was saved as a float, which added .0 to it.",
    CLIPPED: "A trailing zero may have been lost. The heading is true either way.",
    NORMALISED: "The name matches once punctuation and word order are set aside.",
    COMPOUND: "The label names several conditions.",
}
DOUBTS = {
    SEVERAL_READINGS: "More than one code or concept is written this way. In codes, leading "
    "zeros may have been lost.",
    SEVERAL_CUIS: "The source gives this code more than one concept.",
    NO_SUCH_CODE: "The vocabulary has no such code, but has a heading above it. It may be of a "
    "later edition.",
    FIFTH_CHARACTER: "A filler X shows that the codes are WHO's ICD-10, where a fifth character "
    "has another meaning than in ICD-10-CM.",
    ZERO_MISSING: "It is a code with leading zeros added, though the other values kept theirs.",
    MISPLACED_DOT: "It is a code if its dot or spaces are moved.",
    MISTYPED: "It is a code if a look-alike, such as O for 0, is changed.",
    WITHIN_TEXT: "It holds a code among other text.",
    OTHER_SYSTEM: "It is, or may be, a code of another system than the one declared.",
    OBSOLETE: "The source marks this code as obsolete.",
    RETIRED: "UMLS has retired this CUI.",
    NEAR_MATCH: "No name matches exactly. These are the nearest.",
    EVERYDAY: "It is a common name or abbreviation of the proposed code, or a survey's question "
    "about it.",
    INCLUSION_TERM: "The vocabulary files this name under the proposed code, which may be wider "
    "or narrower.",
    WIDE_CUI: "This narrow code shares its concept with a whole range of codes.",
    SPREADSHEET: "A spreadsheet seems to have made a date or a number of it. Export it as text.",
    NOT_FOUND: "Nothing in the mirror resembles it.",
    STALE: "The code or concept that was chosen or typed is not in this mirror.",
    SUGGESTED: "A curator chose a candidate for this value before.",
    EDITED: "It was left in doubt by an edit of the mapping file.",
}
