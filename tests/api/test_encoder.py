import pickle

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from ontokit import ConceptEncoder
from tests.stays import stays

TRAIN = pd.DataFrame({"dx1": ["428.0", "486", "486"], "dx2": ["401.9", None, "junk"], "age": 70})


def concepts(encoder, code):
    row = encoder.transform(pd.DataFrame({"dx1": [code], "dx2": [None], "age": 1})).toarray()[0]
    return set(encoder.get_feature_names_out()[row == 1])


def test_an_unseen_code_counts_under_the_ancestors_that_training_had():
    encoder = pickle.loads(pickle.dumps(ConceptEncoder(codes="dx*").fit(TRAIN)))
    assert concepts(encoder, "428.22") == {
        "dx: Heart failure (428)",
        "dx: Other forms of heart disease (420-429)",
        "dx: Diseases of the circulatory system (390-459)",
        "dx: Diseases and injuries (001-999)",
    }


def test_rare_and_banned_concepts_get_no_column():
    common = concepts(ConceptEncoder(codes="dx*", min_support=2).fit(TRAIN), "428.0")
    assert common == {"dx: Diseases and injuries (001-999)"}
    assert not concepts(ConceptEncoder(codes="dx*", exclude="428").fit(TRAIN), "428.22")


def test_without_the_ontology_each_code_is_a_column():
    assert ConceptEncoder(codes="dx*", ontology=False).fit_transform(TRAIN).shape == (3, 4)


def test_it_feeds_a_model_beside_other_columns():
    table = stays().astype({"age": float})
    columns = make_column_transformer(
        (ConceptEncoder(), ["dx1", "dx2", "dx3"]), ("passthrough", ["age"])
    )
    model = make_pipeline(columns, LogisticRegression(solver="newton-cholesky"))
    assert cross_val_score(model, table, table.died, cv=2, scoring="roc_auc").min() > 0.95
