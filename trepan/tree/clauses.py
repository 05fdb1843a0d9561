"""All that a rule asks of one column, and how it reads."""

from collections.abc import Sequence
from dataclasses import dataclass

from trepan.tree.conditions import Comparison, Condition, Value, value_text

Span = tuple[float | None, float | None]
"""low < cell ≤ high. None leaves an end open."""

EVERYTHING: Span = (None, None)
_JOINING_WORDS = {"or", "nor", "and", "not", "neither", "none", "empty"}


@dataclass(frozen=True, slots=True)
class Clause:
    """It holds on a cell that is in `values`, or in a span and not in `but`."""

    column: str
    spans: tuple[Span, ...] = ()
    """In a category column, only EVERYTHING."""
    but: tuple[Value, ...] = ()
    values: tuple[Value, ...] = ()
    or_empty: bool = False

    @staticmethod
    def of(condition: Condition) -> "Clause":
        name, value, or_empty = condition.column, condition.value, condition.holds_when_empty
        if value is None:
            return Clause(name, () if or_empty else (EVERYTHING,), or_empty=or_empty)
        match condition.comparison:
            case Comparison.AT_MOST:
                return Clause(name, ((None, float(value)),), or_empty=or_empty)
            case Comparison.ABOVE:
                return Clause(name, ((float(value), None),), or_empty=or_empty)
            case Comparison.IS:
                return Clause(name, values=(value,), or_empty=or_empty)
        return Clause(name, (EVERYTHING,), but=(value,), or_empty=or_empty)

    @property
    def thresholds(self) -> list[float]:
        return [end for span in self.spans for end in span if end is not None]

    def holds(self, cell: Value | None) -> bool:
        """None is an empty cell."""
        if cell is None:
            return self.or_empty
        if cell in self.values or cell in self.but:
            return cell in self.values
        return any(span == EVERYTHING or within(float(cell), span) for span in self.spans)

    def text(self, name: str) -> str:
        if self.spans == (EVERYTHING,):
            if not self.but:
                return f"{name} is {'anything' if self.or_empty else 'not empty'}"
            # "is not rented or empty" could be read as "neither rented nor empty".
            return f"{name} is {_none_of(self.but)}{', or is empty' * self.or_empty}"
        if not self.spans:
            return f"{name} is {_listed([*map(_word, self.values), *['empty'] * self.or_empty])}"
        ways = [self._span_text(name, span) for span in self.spans]
        if self.values:
            ways.append(f"{name} is {_listed([*map(_word, self.values)])}")
        return " or ".join(ways + ["empty"] * self.or_empty)

    def _span_text(self, name: str, span: Span) -> str:
        low, high = (None if end is None else value_text(end) for end in span)
        text = f"{name} > {low}" if high is None else f"{name} ≤ {high}"
        if low and high:
            text = f"{low} < {text}"
        but = [value for value in self.but if within(float(value), span)]
        return f"{text} (but {_none_of(but)})" if but else text


def within(number: float, span: Span) -> bool:
    low, high = span
    return (low is None or number > low) and (high is None or number <= high)


def _none_of(values: Sequence[Value]) -> str:
    # "is not no" reads as a slip of the pen.
    words = [f'"{value}"' if value in ("no", "No", "NO") else _word(value) for value in values]
    if len(words) > 2:
        return f"none of {', '.join(words)}"
    return f"neither {words[0]} nor {words[1]}" if len(words) == 2 else f"not {words[0]}"


def _listed(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} or {words[-1]}" if len(words) > 1 else words[0]


def _word(value: Value) -> str:
    """Quotes a category that could be taken for part of the rule's own wording."""
    text = value_text(value)
    if not isinstance(value, str):
        return text
    confusing = _JOINING_WORDS.intersection(text.split()) or ", " in text or ";" in text
    return f'"{text}"' if confusing or not text or text != text.strip() else text
