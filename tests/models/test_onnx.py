import numpy as np
import onnx
import onnxruntime
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from onnx import TensorProto, helper, numpy_helper
from scipy.special import expit, softmax
from skl2onnx import to_onnx
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    GradientBoostingClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC

from trepan import TrepanError, open_model
from trepan.models.child import from_onnx
from trepan.models.child.predictor import SourceFile

WEIGHTS = np.array([[0.4, 0.5, -0.9], [1, -0.3, -0.7], [-2, -0.2, 2], [-1, -0.9, 2]], "float32")


@pytest.fixture
def array(iris):
    return iris.iloc[:, :4].to_numpy("float32")


@pytest.fixture
def exported(tmp_path):
    def export(fitted, example, **options):
        onnx.save(to_onnx(fitted, example[:1], options=options or None), tmp_path / "model.onnx")
        return tmp_path / "model.onnx"

    return export


@pytest.fixture
def network(tmp_path):
    """A graph as PyTorch and Keras export them: one float tensor in, one of scores out."""

    def build(width, last="Identity", shape=("rows", 4), **options):
        graph = helper.make_graph(
            [helper.make_node("MatMul", ["x", "w"], ["z"]), helper.make_node(last, ["z"], ["y"])],
            "network",
            [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
            [helper.make_tensor_value_info("y", TensorProto.FLOAT, [*shape[:-1], width])],
            [numpy_helper.from_array(WEIGHTS[:, :width].copy(), "w")],
        )
        model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
        onnx.save(model, tmp_path / "model.onnx", **options)
        return tmp_path / "model.onnx"

    return build


def without_label(path):
    whole = onnx.load(path)
    del whole.graph.output[0]
    onnx.save(whole, path)
    return path


def test_one_input_a_column_answers_in_the_child(loans, exported):
    rows = loans[["late payments", "home", "purpose", "term in months", "income"]]
    rows = rows.astype(
        {"home": object, "purpose": object, "income": "float32", "late payments": "float32"}
    )
    prepare = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["home"]),
        (OrdinalEncoder(), ["purpose"]),
        (OneHotEncoder(), ["term in months"]),
        (StandardScaler(), ["income", "late payments"]),
    )
    fitted = make_pipeline(prepare, LogisticRegression()).fit(rows, loans["decision"])
    path = exported(fitted, rows)
    feed = {name.replace(" ", "_"): rows[[name]].to_numpy() for name in rows}
    expected = onnxruntime.InferenceSession(path).run(None, feed)[0]
    table = loans.copy()
    table.loc[0, "home"] = "Rented"
    with open_model(path, table) as model:
        assert_array_equal(model.predict(loans), expected)
        assert_allclose(model.probabilities(loans), fitted.predict_proba(rows), atol=1e-5)
        assert model.columns == list(rows.columns)
        assert model.categorical_columns == ["home", "purpose", "term in months"]
        assert 'never saw "Rented"' in model.notices[0]


@pytest.mark.usefixtures("same_process")
class TestFromScikitLearn:
    @pytest.mark.parametrize("zipmap", [True, False])
    @pytest.mark.parametrize("classes", [["a", "b", "c"], [-1, 5, 300]])
    @pytest.mark.parametrize(
        "make",
        [
            lambda: LogisticRegression(max_iter=500),
            lambda: RandomForestClassifier(5, random_state=0),
            lambda: MLPClassifier((5,), learning_rate_init=0.05, tol=0.01, random_state=0),
        ],
    )
    def test_one_tensor(self, iris, array, exported, make, classes, zipmap):
        fitted = make().fit(array, np.repeat(classes, 50))
        path = exported(fitted, array, zipmap=zipmap)
        with open_model(path, iris, label="species") as model:
            expected = onnxruntime.InferenceSession(path).run(None, {"X": array})[0]
            assert_array_equal(model.predict(iris), expected)
            assert model.classes == tuple(classes)
            assert_allclose(model.probabilities(iris), fitted.predict_proba(array), atol=1e-4)

    @pytest.mark.parametrize("zipmap", [True, False])
    def test_an_empty_cell_is_not_answered_with_the_first_class(
        self, iris, array, exported, zipmap
    ):
        fitted = LogisticRegression(max_iter=500).fit(array, iris["species"])
        iris.iloc[140, 2] = np.nan
        model = open_model(exported(fitted, array, zipmap=zipmap), iris, as_is=True)
        with pytest.raises(TrepanError, match="empty cells"):
            model.predict(iris)

    @pytest.mark.parametrize("zipmap", [True, False])
    @pytest.mark.parametrize("classes", [[0, 1, 1], [0, 1, 2]])
    @pytest.mark.parametrize(
        "make",
        [
            lambda: LogisticRegression(max_iter=500),
            lambda: RandomForestClassifier(5, max_depth=2, random_state=0),
            lambda: GradientBoostingClassifier(n_estimators=5, max_depth=1),
            lambda: MLPClassifier((5,), learning_rate_init=0.05, tol=0.01, random_state=0),
            GaussianNB,
        ],
    )
    def test_probabilities_without_a_label(self, iris, array, exported, make, classes, zipmap):
        fitted = make().fit(array, np.repeat(classes, 50))
        path = without_label(exported(fitted, array, zipmap=zipmap))
        with open_model(path, iris, label="species") as model:
            assert_array_equal(model.predict(iris), fitted.predict(array))
            assert_allclose(model.probabilities(iris), fitted.predict_proba(array), atol=1e-4)

    def test_probabilities_without_a_label_keep_their_classes(self, iris, array, exported):
        fitted = LogisticRegression(max_iter=500).fit(array, iris["species"])
        with open_model(without_label(exported(fitted, array)), iris) as model:
            assert_array_equal(model.predict(iris), fitted.predict(array))

    def test_trees_that_end_in_a_softmax(self, iris, array, exported):
        trees = RandomForestRegressor(5, random_state=0).fit(array, array[:, 1:3])
        whole = onnx.load(path := exported(trees, array))
        (transform,) = (each for each in whole.graph.node[0].attribute if "post" in each.name)
        transform.s = b"SOFTMAX"
        whole.graph.output[0].type.tensor_type.shape.dim[1].dim_value = 2
        onnx.save(whole, path)
        with open_model(path, iris, label="species") as model:
            assert_allclose(model.probabilities(iris), softmax(trees.predict(array), 1), atol=1e-5)

    def test_raw_scores_are_not_taken_for_probabilities(self, iris, array, exported):
        fitted = LinearSVC().fit(array, iris["species"])
        with open_model(exported(fitted, array), iris, label="species") as model:
            assert_array_equal(model.predict(iris), fitted.predict(array))
            assert not model.has_probabilities

    @pytest.mark.parametrize("make", [LinearRegression, lambda: RandomForestRegressor(3)])
    def test_a_regressor_of_one_output(self, iris, array, exported, make):
        fitted = make().fit(array, array[:, 0] * array[:, 1])
        with open_model(exported(fitted, array), iris, label="species") as model:
            assert_allclose(model.predict(iris), fitted.predict(array), rtol=1e-5)
            assert model.gives_number
        with pytest.raises(TrepanError, match="a tree explains one"):
            open_model(exported(make().fit(array, array[:, :2]), array), iris, label="species")


@pytest.mark.usefixtures("same_process")
class TestNetworks:
    @pytest.mark.parametrize("shape", [("rows", 4), (1, 4), (32, 4), (4,), ("rows", 1, 4)])
    @pytest.mark.parametrize("last", ["Identity", "Softmax", "LogSoftmax"])
    def test_several_logits(self, iris, array, network, last, shape):
        with open_model(network(3, last, shape), iris) as model:
            assert_array_equal(model.predict(iris), (array @ WEIGHTS).argmax(axis=1))
            assert_allclose(model.probabilities(iris), softmax(array @ WEIGHTS, axis=1), atol=1e-5)

    def test_one_sigmoid(self, iris, array, network):
        logit = array @ WEIGHTS[:, 0]
        with open_model(network(1, "Sigmoid"), iris, label="species") as model:
            assert_array_equal(model.predict(iris), logit > 0)
            assert_allclose(model.probabilities(iris)[:, 1], expit(logit), atol=1e-5)

    def test_a_sigmoid_for_each_class(self, iris, array, network):
        with open_model(network(3, "Sigmoid"), iris) as model:
            assert_allclose(model.probabilities(iris), expit(array @ WEIGHTS), atol=1e-5)
            assert "several labels" in " ".join(model.notices)

    def test_one_unbounded_number_is_explained_as_it_is(self, iris, array, network):
        with open_model(network(1), iris, label="species") as model:
            assert_allclose(model.predict(iris), array @ WEIGHTS[:, 0], atol=1e-5)
            assert model.gives_number
            assert "logit" in " ".join(model.notices)

    def test_an_image_input_is_refused(self, iris, network):
        with pytest.raises(TrepanError, match=r"shape \[rows, columns\]"):
            open_model(network(3, shape=("rows", 4, 4)), iris)

    def test_an_empty_cell_is_not_answered_with_the_first_class(self, iris, network):
        iris.iloc[7, 2] = np.nan
        model = open_model(network(3), iris, as_is=True)
        with model, pytest.raises(TrepanError, match="empty cells"):
            model.predict(iris)

    def test_weights_in_a_second_file(self, iris, array, network):
        path = network(3, save_as_external_data=True, size_threshold=0, location="weights")
        with open_model(path, iris) as model:
            assert_array_equal(model.predict(iris), (array @ WEIGHTS).argmax(axis=1))
        path.with_name("weights").unlink()
        with pytest.raises(TrepanError, match="weights in a second file"):
            open_model(path, iris)

    def test_a_file_cut_anywhere_is_refused(self, iris, network):
        path = network(3)
        content = path.read_bytes()
        for length in range(3, len(content), 3):
            path.write_bytes(content[:length])
            with pytest.raises(TrepanError, match="cut short"):
                open_model(path, iris)


class TestTraces:
    @pytest.fixture
    def traces(self, iris, array, exported):
        def of(model):
            path = exported(model.fit(array, iris["species"] == "virginica"), array)
            return from_onnx.load(SourceFile(path, None)).traces()

        return of

    def test_thresholds_of_the_columns_that_pass_unchanged(self, traces):
        prepare = make_column_transformer(("passthrough", [3, 2]), (StandardScaler(), [0]))
        forest = RandomForestClassifier(3, random_state=0)
        found = traces(make_pipeline(prepare, forest))
        assert set(found.thresholds) == {2, 3}
        cuts = [each.tree_.threshold[each.tree_.feature == 0] for each in forest.estimators_]
        assert_allclose(sorted(found.thresholds[3]), np.sort(np.hstack(cuts)), rtol=1e-6)

    def test_a_scaler_hides_the_weights_behind_it(self, array, traces):
        found = traces(make_pipeline(StandardScaler(), LogisticRegression()))
        assert_allclose(found.moments[2], (array[:, 2].mean(), array[:, 2].std()), rtol=1e-5)
        assert found.weights == []

    def test_first_layers(self, traces):
        found = traces(line := LogisticRegression())
        assert_allclose([*found.weights, found.biases], [*line.coef_.T, line.intercept_], rtol=1e-6)
        assert found.is_linear
        found = traces(
            net := MLPClassifier((5,), learning_rate_init=0.05, tol=0.01, random_state=0)
        )
        assert_allclose([*found.weights, found.biases], [*net.coefs_[0], net.intercepts_[0]])
        assert not found.is_linear

    @pytest.mark.filterwarnings("ignore:Attribute `prob:FutureWarning")
    def test_support_vectors(self, traces):
        assert_allclose(traces(machine := SVC()).rows, machine.support_vectors_)
