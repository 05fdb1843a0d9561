"""The Model page, with the preparation and the target, and the pages for a table alone."""

from trepan_gui.document.document import Document
from trepan_gui.document.feature import Feature, Page, Step, can_ask_model, has_table


def _has_any_model(document: Document) -> bool:
    return bool(can_ask_model(document) or document.inputs.host or document.is_training)


def _is_table_alone(document: Document) -> bool:
    return has_table(document) and not document.inputs.host


def _may_train(document: Document) -> bool:
    return _is_table_alone(document) and not document.inputs.answers


FEATURE = Feature(
    # Opening a file turns to one of these, so they are made while the user looks for it.
    pages=(
        Page(Step.INPUTS, "Model", f"{__name__}.page:ModelPage", _has_any_model, built_after=100),
        Page(Step.INPUTS, "Answers", f"{__name__}.answers_page:AnswersPage", _is_table_alone),
        Page(
            Step.INPUTS,
            "Training",
            f"{__name__}.training_page:TrainingPage",
            _may_train,
            built_after=250,
        ),
    ),
    commands=(f"{__name__}.actions:ModelCommands",),
)
