"""Takes a request through its stages: read the table, ask for trust, open the model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from trepan.errors import TrepanError
from trepan_gui.preferences import Preferences
from trepan_gui.state.lane import Lane, Place, Problems
from trepan_gui.steps import inputs as steps
from trepan_gui.steps.inputs import Inputs, LoadedModel, LoadedTable
from trepan_gui.steps.request import Request

_STUCK = "To change both, drop the table and the model together, or remove the model first."


@dataclass(frozen=True, eq=False)
class TrustQuestion:
    path: Path
    fingerprint: str


class Opening:
    """What is loaded changes only once all that would replace it has opened."""

    def __init__(
        self,
        lane: Lane,
        problems: Problems,
        preferences: Preferences,
        python: Path | None,
        adopted: Callable[[bool], None],
    ) -> None:
        """`adopted` is called when `inputs` has changed, with whether to train a network."""
        self.inputs = Inputs()
        self.waiting_model: Path | None = None
        """A model that has no table yet, or none that it fits."""
        self.question: TrustQuestion | None = None
        self._lane = lane
        self._problems = problems
        self._preferences = preferences
        self._python = python
        self._adopted = adopted
        self._request = Request()
        self._staged = Inputs()
        self._vouched_for: set[str] = set()

    @property
    def busy(self) -> bool:
        return self._lane.busy or self.question is not None

    def open(self, request: Request) -> None:
        """What the request does not name stays. A model from a file is opened anew."""
        if self.busy:
            request = _together(self._request, request)
        self.cancel()
        self._request = request
        self._problems.forget(Place.TABLE, Place.MODEL)
        if request.sample:
            self._lane.run(Place.TABLE, partial(steps.read_sample, request.sample), self._has_table)
        elif request.table:
            self._lane.run(Place.TABLE, partial(steps.read_table, request.table), self._has_table)
        else:
            self._has_table(self.inputs.table)

    def choose_label(self, label: str | None) -> None:
        """A model without column names is matched around the label, so it is opened again."""
        self.cancel()
        self._request = Request()
        self._problems.forget(Place.TABLE, Place.MODEL, Place.TRAINING)
        self._stage(replace(self.inputs, label=label))

    def use_model(self, model: LoadedModel | None) -> None:
        self.cancel()
        self.waiting_model = None
        self._problems.forget(Place.MODEL)
        self._adopt(replace(self.inputs, model=model))

    def answer(self, *, trusted: bool) -> None:
        question, self.question = self.question, None
        if question and trusted:
            self._preferences.trust(question.fingerprint)
            self._open_model(question.path, question.fingerprint)
        elif question:
            self.waiting_model = None
            refusal = (
                f"{question.path.name} was not opened, since it can run code. Open it again if "
                "you trust it, or ask for the model as an ONNX or skops file."
            )
            self._problems.report(Place.MODEL, TrepanError(refusal))

    def cancel(self) -> None:
        self._lane.cancel()
        self.question = None

    def _has_table(self, table: LoadedTable | None) -> None:
        label = self.inputs.label
        if table and table is not self.inputs.table:
            label = table.own_label or (label if label in table.proposals else None)
        if table and self._request.label is not None:
            try:
                steps.check_label(table, self._request.label)
                label = self._request.label
            except TrepanError as error:
                self._problems.report(Place.TABLE, error)
                self._request = replace(self._request, label=None)
        self._stage(Inputs(table, label, self.inputs.model if table is self.inputs.table else None))

    def _stage(self, staged: Inputs) -> None:
        self._staged = staged
        request, loaded = self._request, self.inputs.model
        earlier = loaded.path if loaded else self.waiting_model
        path = request.model or (None if request.sample else earlier)
        if path is None:
            self.waiting_model = None
            self._adopt(staged, train=bool(request.sample or request.label))
            return
        if loaded is None:
            # There is nothing to lose, and the table's label may be what the model needs.
            self._adopt(staged)
        self._lane.run(Place.MODEL, partial(steps.code_fingerprint, path), partial(self._ask, path))

    def _ask(self, path: Path, fingerprint: str | None) -> None:
        if self.inputs.model is None:
            self.waiting_model = path
        if fingerprint and self._request.trusted:
            self._vouched_for.add(fingerprint)
        if fingerprint and fingerprint not in self._vouched_for | self._preferences.trusted:
            self.question = TrustQuestion(path, fingerprint)
        else:
            self._open_model(path, fingerprint)

    def _open_model(self, path: Path, fingerprint: str | None) -> None:
        if table := self._staged.table:
            work = partial(
                steps.open_model_file,
                path,
                table,
                label=self._staged.label,
                trusted=fingerprint or False,
                python=self._python,
            )
            only_table = self.inputs.model and self._request.table and not self._request.model
            advice = f"{table.name} was not opened. {_STUCK}" if only_table else ""
            self._lane.run(Place.MODEL, work, self._has_model, discard=_close, advice=advice)

    def _has_model(self, model: LoadedModel) -> None:
        self.waiting_model = None
        self._adopt(replace(self._staged, model=model))

    def _adopt(self, inputs: Inputs, *, train: bool = False) -> None:
        self.inputs = inputs
        self._adopted(train)


def _together(earlier: Request, later: Request) -> Request:
    """A model dropped while its table is still being read belongs with it, and the reverse."""
    if later.sample or (later.table and later.model):
        return later
    if later.table:
        return replace(later, model=earlier.model, trusted=earlier.trusted)
    return replace(earlier, model=later.model, trusted=later.trusted) if later.model else earlier


def _close(model: LoadedModel) -> None:
    model.model.close()
