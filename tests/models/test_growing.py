"""What a model is given while a tree is grown from it."""

import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from trepan import Trepan, open_model

pytestmark = pytest.mark.usefixtures("same_process")


def test_made_up_rows_hold_only_categories_that_the_encoder_knows(pipeline, loans, saved):
    # The encoder of the whole-number column "term in months" raises on any new value.
    with open_model(saved(pipeline), loans, trusted=True) as model:
        rows = loans[model.columns]
        tree = Trepan(model, max_internal_nodes=2, random_state=0).fit(rows)
        assert tree.n_generated_instances_ > 0
        assert tree.fidelity(rows) == (tree.predict(rows) == pipeline.predict(loans)).mean()


def test_a_rule_on_dummies_is_told_in_the_tables_words(loans, saved):
    table, rented = loans[["income", "home"]], loans["home"] == "rented"
    fitted = DecisionTreeClassifier(random_state=0).fit(pd.get_dummies(table), rented)
    with open_model(saved(fitted), table, trusted=True) as model:
        tree = Trepan(model, random_state=0).fit(table[model.columns])
    assert (tree.predict(table) == rented).all()
    assert tree.n_feature_references_ == 1
    assert "home_" not in tree.export_text()
