"""Steps that change what a model must be given: samplers, vectorisers and imputers."""

import numpy as np
import pytest
from imblearn import ensemble
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import make_pipeline as with_samplers
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from trepan import TrepanError, open_model
from trepan.models.child.encoders import inputs_of
from trepan.models.child.estimators import as_fitted
from trepan.network.reading import read_network

pytestmark = pytest.mark.usefixtures("same_process")

NUMBERS = ["income", "late payments"]


@pytest.fixture
def answering(loans, saved):
    """Fits a model on `rows`, and checks that its file gives the same answers for `table`."""

    def check(fitted, rows, table=loans):
        fitted.fit(rows, loans["decision"])
        model = open_model(saved(fitted), table, trusted=True)
        assert_array_equal(model.predict(table), fitted.predict(rows))
        assert_allclose(model.probabilities(table), fitted.predict_proba(rows))
        return model

    return check


def forest():
    return RandomForestClassifier(5, random_state=0)


def encoder():
    return make_column_transformer(
        (OneHotEncoder(), ["term in months"]), (StandardScaler(), NUMBERS)
    )


def test_columns_and_weights_are_followed_past_samplers(loans, answering):
    steps = (
        RandomOverSampler(random_state=0),
        encoder(),
        SMOTE(random_state=0),
        LogisticRegression(),
    )
    model = answering(fitted := with_samplers(*steps), loans)
    assert set(model.columns) == {*NUMBERS, "term in months"}
    assert model.categorical_columns == ["term in months"]
    network = read_network(model, loans)
    assert_allclose(network.first_sums(loans)[:, 0], fitted.decision_function(loans))


@pytest.mark.parametrize(
    "kind", ["BalancedRandomForest", "BalancedBagging", "EasyEnsemble", "RUSBoost"]
)
def test_balanced_ensembles(loans, answering, saved, kind):
    fitted = getattr(ensemble, f"{kind}Classifier")(n_estimators=2, random_state=0)
    with pytest.raises(TrepanError, match="not been fitted"):
        open_model(saved(fitted), loans, trusted=True)
    assert answering(fitted, loans[NUMBERS]).columns == NUMBERS
    assert [each.takes for each in inputs_of(fitted)] == ["number", "number"]


def test_a_constant_imputer_is_given_numbers(loans, answering):
    fill = SimpleImputer(strategy="constant", fill_value=0)
    answering(make_pipeline(fill, FunctionTransformer(np.log1p), forest()), loans[["savings"]])


@pytest.mark.parametrize(
    "steps",
    [
        [TfidfVectorizer()],
        [HashingVectorizer(n_features=16)],
        [FunctionTransformer(np.ravel), CountVectorizer()],
        [make_union(CountVectorizer(), TfidfVectorizer(analyzer="char"))],
    ],
)
def test_a_vectoriser_first_takes_one_column(loans, answering, steps):
    answering(fitted := make_pipeline(*steps, forest()), loans["purpose"], loans[["purpose"]])
    assert [each.free_text for each in inputs_of(fitted)] == [True]


def test_vectorisers_among_other_columns(loans, answering):
    fill = SimpleImputer(strategy="constant", fill_value="")
    filled = make_pipeline(fill, FunctionTransformer(np.ravel), CountVectorizer())
    prepare = make_column_transformer(
        (TfidfVectorizer(), "purpose"), (filled, ["employment"]), (OneHotEncoder(), ["home"])
    )
    answering(fitted := make_pipeline(prepare, forest()), loans)
    assert {each.name for each in inputs_of(fitted) if each.free_text} == {"purpose", "employment"}


def test_a_dict_vectorizer_takes_records(loans, answering):
    records = loans[["home", "employment", *NUMBERS]].to_dict("records")
    model = answering(make_pipeline(DictVectorizer(sparse=False), forest()), records)
    assert set(model.columns) == {"home", "employment", *NUMBERS}
    assert set(model.categorical_columns) == {"home", "employment"}


def test_names_and_widths_where_old_releases_keep_them(loans):
    prepare = encoder().fit(loans)
    prepare._feature_names_in = vars(prepare).pop("feature_names_in_")
    prepare._n_features = vars(prepare).pop("n_features_in_")
    names = [each.name for each in inputs_of(prepare)]
    assert set(names) == {*NUMBERS, "term in months"}
    assert list(as_fitted(prepare, loans[names])) == list(loans)
    scaler = StandardScaler().fit(loans[NUMBERS].to_numpy())
    del scaler.n_features_in_
    assert len(inputs_of(scaler)) == 2
