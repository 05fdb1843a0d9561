import pytest
from PySide6.QtWidgets import QLineEdit

from trepan.engine.settings import PARAMETERS, settings_for
from trepan_gui.kit.controls import typed_number


@pytest.fixture
def user(launch):
    user = launch()
    user.click(user.settings.unfold)
    return user


def test_every_parameter_can_be_set_and_reset(user):
    user.set("method", "Thesis (1996)")
    defaults = settings_for("thesis")
    for name, parameter in PARAMETERS.items():
        field = user.settings.fields[name].widget
        assert field.isVisible()
        assert parameter.help[:20] in field.toolTip()
        if name == "method":
            continue
        if isinstance(field, QLineEdit):
            value = parameter.number(parameter.high)
            user.type(field, str(value))
        else:
            value, text = next(c for c in parameter.choices if c[0] != getattr(defaults, name))
            user.pick(field, text)
        assert getattr(user.document.choices.settings, name) == value
    user.click(user.settings.reset)
    assert user.document.choices.settings == defaults
    assert user.settings.fields["min_sample"].widget.text() == ""


def test_an_unset_field_shows_its_methods_value(user):
    fields = user.settings.fields
    size, score = fields["max_feature_references"].widget, fields["criterion"].widget
    assert (size.placeholderText(), score.currentText()) == ("Automatic", "Information gain")
    user.set("method", "Faithful")
    assert size.placeholderText() == "30"
    user.set("method", "Paper (1995)")
    assert (size.placeholderText(), score.currentText()) == ("No limit", "Gain ratio")


def test_a_setting_without_effect_is_disabled_with_the_reason(user):
    field = user.settings.fields["kde_bandwidth"].widget
    assert not field.isEnabled()
    assert "only with the method Paper (1995) or Thesis (1996)" in field.toolTip()
    user.set("method", "Paper (1995)")
    user.type(field.lineEdit(), "0,25")
    assert user.document.choices.settings.kde_bandwidth == 0.25
    user.set("method", "Recommended")
    assert user.document.choices.settings == settings_for()


def test_a_bad_value_is_named_and_stops_grow(launch):
    user = launch("--sample", "iris")
    field = user.settings.fields["max_feature_references"].widget
    fault = user.settings.faults["max_feature_references"]
    for text in ("0", "1001", "2.5", "ten", "9" * 400):
        field.setText(text)
        field.textEdited.emit(text)
        assert fault.text() == "Size must be a whole number from 1 to 1,000."
        assert (field.text(), user.window.commands.grow.isEnabled()) == (text, False)
        user.type(field, "")
        assert (fault.isVisible(), user.window.commands.grow.isEnabled()) == (False, True)


def test_a_sample_gets_the_automatic_size_unless_the_user_chose_one(launch):
    user = launch("--sample", "iris")
    field = user.settings.fields["max_feature_references"].widget
    user.press("grow")
    assert (field.placeholderText(), user.document.choices.settings) == (
        "Automatic",
        settings_for(),
    )
    assert user.document.shown.snapshot.is_suggested
    assert user.tree.size > 0
    user.set("max_feature_references", "12")
    assert user.document.choices.settings.max_feature_references == 12
    user.click(user.settings.reset)
    assert not user.stale


@pytest.mark.parametrize(
    ("text", "kind", "number"),
    [
        ("10,000", int, 10_000),
        ("10 000", int, 10_000),
        ("1,5", int, "1,5"),
        ("0,005", float, 0.005),
        ("1.500", float, 1.5),
        ("1,500", float, "1,500"),
        ("1e-3", float, 0.001),
    ],
)
def test_numbers_are_read_as_people_type_them(text, kind, number):
    assert typed_number(text, kind) == number
