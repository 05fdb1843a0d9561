"""The settings as the user has chosen them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from trepan.extraction.parameters import PARAMETERS
from trepan.extraction.settings import Settings, settings_for
from trepan.tree.conditions import Value


@dataclass(frozen=True)
class Choices:
    values: Mapping[str, Value] = field(default_factory=dict)
    """A setting that is not here takes its method's value."""
    faults: Mapping[str, str] = field(default_factory=dict)
    """What is wrong with each setting that has been typed and is not valid."""

    @property
    def method(self) -> str:
        return str(self.values.get("method", Settings.method))

    @cached_property
    def defaults(self) -> Settings:
        return settings_for(self.method)

    @cached_property
    def settings(self) -> Settings:
        return settings_for(**{name: v for name, v in self.values.items() if self.applies(name)})

    @property
    def fault(self) -> str:
        return next((fault for name, fault in self.faults.items() if self.applies(name)), "")

    def applies(self, name: str) -> bool:
        return self.method in PARAMETERS[name].methods

    def having(self, name: str, value: Value | None, fault: str = "") -> "Choices":
        """With a fault, the last valid value is kept."""
        faults = {other: text for other, text in self.faults.items() if other != name}
        if fault:
            return Choices(self.values, {**faults, name: fault})
        values = {other: kept for other, kept in self.values.items() if other != name}
        return Choices(values if value is None else {**values, name: value}, faults)
