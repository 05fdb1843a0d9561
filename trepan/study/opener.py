"""Opens a study's models and matches them to its table, for scripts and the command line."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from weakref import finalize

from trepan.errors import TrepanError
from trepan.models.formats import Trusted
from trepan.models.network_settings import NetworkSettings
from trepan.progress import Progress, unwatched
from trepan.study.inputs import Inputs, settled, with_model_in_memory
from trepan.study.labels import outcome_named
from trepan.study.model import train
from trepan.study.model_host import ModelHost
from trepan.study.project import locating
from trepan.study.project.contents import (
    ModelRecipe,
    Recipe,
    StoredNetwork,
    inputs_from,
    with_stored_network,
)
from trepan.study.project.pointers import folder_of
from trepan.study.table import check_label
from trepan.tree.conditions import Value


@dataclass(frozen=True)
class ModelOptions:
    """How a study opens a model file, and where it reports."""

    trusted: Trusted = False
    python: Path | None = None
    set_up_python: bool = False
    progress: Progress = unwatched
    note: Callable[[str], None] = lambda _: None
    """Hears each thing that the user should know, as soon as it is found."""
    on_command_line: bool = False
    """A refusal then names the command's options, and not Python's keywords."""
    how_to_trust: str = ""
    """The window's sentence for that, about a model that is not trusted."""


class InputOpener:
    """Opens a study's models with no window to ask in, and owns their processes."""

    def __init__(self, options: ModelOptions) -> None:
        self.options = options
        self.notes: list[str] = []
        """All that the user has been told."""
        self._hosts = ExitStack()
        finalize(self, self._hosts.close)

    def close(self) -> None:
        """End the models' processes."""
        self._hosts.close()

    def note(self, *sentences: str) -> None:
        """Tell the user each sentence that is not empty."""
        for sentence in filter(None, sentences):
            self.notes.append(sentence)
            self.options.note(sentence)

    def loaded(
        self,
        wanted: Inputs,
        model: Any,
        companions: Sequence[Path],
        outcome: Value | None,
        settings: NetworkSettings,
    ) -> tuple[Inputs, Value | None]:
        """Match a model to the table of `wanted`. With None, use its answers, or train one.

        It returns the inputs, and the class that `outcome` names.
        """
        table, target, progress = wanted.table, wanted.target, self.options.progress
        assert table
        self.note(*table.notices)
        label = table.own_label if wanted.label is None else wanted.label
        check_label(table, label)
        if wanted.answers:
            if model is not None:
                raise TrepanError("Give either a model or a column of its answers, and not both.")
            label = wanted.label if label == wanted.answers.column else label
            inputs = settled(Inputs(), replace(wanted, label=label), progress)[0]
            self._note_leaks(inputs)
        elif isinstance(model, str | os.PathLike):
            inputs = self._matched(
                replace(wanted, label=label),
                Path(model).absolute(),
                companions,
                True,
                self.options.python,
            )
        elif model is not None:
            inputs = with_model_in_memory(Inputs(table, label, target=target), model, progress)
        elif label is not None:
            self.note(self._answers_advice(wanted))
            if replace(wanted, label=label).has_numbered_label and not settings.as_number:
                give = "--as-number" if self.options.on_command_line else "as_number=True"
                self.note(f'"{label}" is taken as classes. If it is an amount, give {give}.')
            table, network = train(table, label, settings, target, progress)
            inputs = Inputs(table, label, network, target=target)
        else:
            dashes = "--" if self.options.on_command_line else ""
            raise TrepanError(
                "A table alone has no model to explain. Give a model, name the column of its "
                f"decisions or scores with {dashes}answers, or name the column to train a network "
                f"on with {dashes}label. {self._label_advice(wanted)}".strip()
            )
        if refusal := inputs.cut_off_refusal:
            self.close()
            raise refusal
        assert inputs.model
        inputs = replace(inputs, target=inputs.model.target)
        rated = None
        if outcome is not None:
            from trepan.study.performance import outcomes_of

            rated = outcome_named(outcome, inputs.outcomes or outcomes_of(inputs))
        if inputs.model and (target := inputs.model.target_for(rated)) != inputs.target:
            inputs = settled(inputs, replace(inputs, target=target), progress)[0]
        assert inputs.table
        self.note(inputs.table.split.note, *inputs.warnings, self._label_advice(inputs))
        return inputs, rated

    def _matched(
        self,
        wanted: Inputs,
        path: Path,
        companions: Sequence[Path],
        trust: Trusted,
        python: Path | None,
    ) -> Inputs:
        """Open a model file for the table. `trust` is what `trusted=True` stands for.

        With no window, a preparation that needs a decision is an error.
        """
        from trepan.models.opening import IN_PYTHON, ON_THE_COMMAND_LINE, check_settled

        options = self.options
        host = ModelHost(
            path,
            trust if options.trusted is True else options.trusted,
            python,
            options.progress,
            companions=companions,
            set_up_python=options.set_up_python,
        )
        with ExitStack() as on_failure:
            on_failure.callback(host.stop)
            inputs, error = settled(Inputs(), replace(wanted, host=host), options.progress)
            assert inputs.preparation
            names = ON_THE_COMMAND_LINE if options.on_command_line else IN_PYTHON
            check_settled(inputs.preparation, host.process, names)
            if error:
                raise error
            self._hosts.push(on_failure.pop_all())
        return inputs

    def compared(
        self,
        inputs: Inputs,
        wanted: Inputs,
        model: Any,
        companions: Sequence[Path] = (),
        digests: Sequence[str] = (),
        python: Path | None = None,
    ) -> Inputs:
        """Open a second model with the choices in `wanted`. `digests` are a project's for it."""
        from trepan.study.second_model import with_second

        progress, is_stored = self.options.progress, digests or isinstance(model, StoredNetwork)
        takes_cut_off = not (is_stored or wanted.target.edges)
        wanted = replace(wanted, table=inputs.table_for_second, label=inputs.label)
        try:
            if isinstance(model, str | os.PathLike):
                path = Path(model).absolute()
                second = self._matched(wanted, path, companions, digests or True, python)
            elif isinstance(model, StoredNetwork):
                second = with_stored_network(wanted, model, progress)
            else:
                second = with_model_in_memory(wanted, model, progress, inputs.answers)
        except TrepanError as error:
            place = "go after --against" if self.options.on_command_line else "go to compare_with"
            error.args = (f"Second model: {error}\nThe second model's own options {place}.",)
            raise
        inputs, refusal = with_second(inputs, second, progress, takes_cut_off=takes_cut_off)
        if refusal:
            raise refusal
        return inputs

    def reopened(self, recipe: Recipe, need: str, path: Path | None) -> Inputs:
        """Open a recipe's files, which may have moved with the project at `path`.

        A refusal starts with `need`, such as "Growth needs".
        """
        progress = self.options.progress
        needed = "the table" if recipe.answers else "the model and the table"
        if path:
            # Looked for again, since a notebook may have held the project for long.
            statuses = locating.look_for(locating.pointers_in(recipe), [folder_of(path)], progress)
            if faults := " ".join(each.fault for each in statuses.values() if each.fault):
                raise TrepanError(
                    f"{need} {needed}. {faults} Put the project's own files beside "
                    f"{path.name}, or open it in the window."
                )
            recipe = locating.moved_to(recipe, locating.same_files(statuses))
        model, against = recipe.model, recipe.against
        if against and not against.model:
            raise TrepanError(f"{need} the second model, which was no file. Start a new study.")
        if not (model or recipe.answers):
            raise TrepanError(
                f"{need} the model and the table, and this project does not point to both. Start "
                "a new study with them."
            )
        inputs = inputs_from(recipe, progress)
        return self.matched_as(inputs, recipe)

    def matched_as(self, inputs: Inputs, recipe: Recipe) -> Inputs:
        """Open a recipe's model file, if it has one, and any second model."""
        model, against = recipe.model, recipe.against
        files = [m for m in (model, against and against.model) if isinstance(m, ModelRecipe)]

        def opening(each: ModelRecipe) -> tuple[Path, Sequence[Path], list[str], Path | None]:
            assert each.file.path
            # Of two models, the given Python is for those that last ran under a chosen one.
            is_own = not each.python and any(other.python for other in files)
            companions = locating.companions_of(each, self.options.progress)
            digests = [file.sha256 for file in (each.file, *each.companions)]
            return each.file.path, companions, digests, None if is_own else self.options.python

        if isinstance(model, ModelRecipe) and model.file.path:
            wanted = replace(inputs, preparation=model.preparation, picks=model.picks)
            inputs = self._matched(wanted, *opening(model))
        if not against:
            return inputs
        if not isinstance(other := against.model, ModelRecipe):
            return self.compared(inputs, Inputs(target=against.target), other)
        wanted = Inputs(preparation=other.preparation, picks=other.picks, target=against.target)
        return self.compared(inputs, wanted, *opening(other))

    def _typed(self, **options: str | None) -> str:
        """The options that have a value, as the user would give them here."""
        given = {name: value for name, value in options.items() if value}
        if self.options.on_command_line:
            return " ".join(f'--{name} "{value}"' for name, value in given.items())
        return ", ".join(f"{name}={value!r}" for name, value in given.items())

    def _note_leaks(self, inputs: Inputs) -> None:
        recorded = inputs.model and inputs.model.recorded
        for name, reason in recorded.left_out.items() if recorded else ():
            give = f'--let-in "{name}"' if self.options.on_command_line else f"let_in={[name]!r}"
            self.note(f'"{name}" is left out. {reason} To use it, give {give}.')

    def _answers_advice(self, inputs: Inputs) -> str:
        """A word against training a network where the table seems to hold a model's answers."""
        if not (name := inputs.likely_answers):
            return ""
        give = self._typed(answers=name)
        return (
            f'A network is trained. To explain what is recorded in "{name}" instead, give {give}.'
        )

    def _label_advice(self, inputs: Inputs) -> str:
        """What could be given as the label, if none was and a column looks like it."""
        if not (proposal := inputs.label_proposal):
            return ""
        column, outcome = proposal.column, next(iter(inputs.outcomes.values()), None)
        give = self._typed(label=column, outcome=outcome)
        seen = "rate" if outcome else "mean"
        gain = f"For each leaf's observed {seen}" if inputs.model else "To train a network for it"
        return f'"{column}" looks like the label. {proposal.reason} {gain}, give {give}.'
