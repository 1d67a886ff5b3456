import numpy as np
import pandas as pd

from ontokit.dataset.patients import patients_of
from ontokit.study.fingerprints import Fingerprints

NUMBERS = pd.DataFrame({"id": [10, 0, 2, 10, 1, 10**17, 100], "age": [7, 8, 7, 9, 1, 2, 3]})


def test_ids_are_the_same_patients_as_numbers_and_as_text():
    texts = NUMBERS.astype(str)
    one, other = (Fingerprints.of(table, ["age"], "id") for table in (NUMBERS, texts))
    assert (one.ids.tolist(), one.values.tolist()) == (other.ids.tolist(), other.values.tolist())
    assert patients_of(NUMBERS, "id").tolist() == patients_of(texts, "id").tolist()
    assert one.take(np.arange(2)).seen_in(other).tolist() == [1, 1, 0, 1, 0, 0, 0]
