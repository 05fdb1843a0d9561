"""Made-up tables to try the learners of sequences on."""

import random
import re
from collections.abc import Callable
from itertools import product

AUTOMATON_SAMPLES = {
    "customers": "Customer events (synthetic)",
    "prices": "Prices that keep their course (synthetic)",
    "tomita-1": "Tomita 1: only 1s",
    "tomita-2": "Tomita 2: 10, repeated",
    "tomita-3": "Tomita 3: no odd 0s after odd 1s",
    "tomita-4": "Tomita 4: no 000",
    "tomita-5": "Tomita 5: even 0s and even 1s",
    "tomita-6": "Tomita 6: 0s less 1s is a multiple of 3",
    "tomita-7": "Tomita 7: 0s, 1s, 0s, 1s",
}
PAIR_SAMPLES = {
    "numbers": "Numbers to words",
    "roman": "Roman numerals to words",
    "dates": "Dates to words",
}

TOMITA: dict[int, Callable[[str], object]] = {
    1: re.compile("1*").fullmatch,
    2: re.compile("(10)*").fullmatch,
    3: lambda text: not re.search("(?<!1)1(11)*0(00)*(?!0)", text),
    4: lambda text: "000" not in text,
    5: lambda text: text.count("0") % 2 == text.count("1") % 2 == 0,
    6: lambda text: (text.count("0") - text.count("1")) % 3 == 0,
    7: re.compile("0*1*0*1*").fullmatch,
}
"""The languages of Tomita (1982)."""

_SMALL = [
    *("", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"),
    *("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
]
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_ROMAN = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August", "September"),
    *("October", "November", "December"),
)

Columns = dict[str, list[str]]


def binary_strings(longest: int) -> list[str]:
    """Return every string of 0s and 1s up to a length, the empty one first."""
    return ["".join(each) for n in range(longest + 1) for each in product("01", repeat=n)]


def in_words(number: int) -> str:
    """Return a number from 1 to 999,999 in British English."""
    if number < 20:
        return _SMALL[number]
    if number < 100:
        return f"{_TENS[number // 10 - 2]}-{_SMALL[number % 10]}".rstrip("-")
    unit, name = (100, "hundred") if number < 1000 else (1000, "thousand")
    head, rest = f"{in_words(number // unit)} {name}", number % unit
    return f"{head} {'and ' * (rest < 100)}{in_words(rest)}" if rest else head


def in_roman(number: int) -> str:
    """Return a number from 1 to 3,999 in Roman numerals."""
    letters = ("M??", "CDM", "XLC", "IVX")
    digits = zip(f"{number:04}", letters, strict=True)
    return "".join(_ROMAN[int(d)].translate(str.maketrans("IVX", own)) for d, own in digits)


def sample_columns(name: str) -> Columns:
    """Return the table of one of `AUTOMATON_SAMPLES` or `PAIR_SAMPLES`, as text."""
    if name.startswith("tomita"):
        strings, accepts = binary_strings(10), TOMITA[int(name[-1])]
        return {"string": strings, "label": ["accept" if accepts(s) else "reject" for s in strings]}
    if name in ("numbers", "roman"):
        numbers, spell = range(1, 1501), in_roman if name == "roman" else str
        return {name: [*map(spell, numbers)], "words": [*map(in_words, numbers)]}
    return {"customers": _customers, "prices": _prices, "dates": _dates}[name]()


def _customers() -> Columns:
    """A customer leaves after two complaints with no refund between them."""
    dice, rows = random.Random(0), []
    for customer in range(1, 2001):
        events = dice.choices(
            ("visit", "buy", "complain", "refund"), (3, 3, 3, 1), k=dice.randint(1, 10)
        )
        trouble = "".join(each[0] for each in events if each in ("complain", "refund"))
        outcome = "left" if "cc" in trouble else "stayed"
        rows += [(f"C{customer}", str(at), each, outcome) for at, each in enumerate(events, 1)]
    names = ("customer", "order", "event", "outcome")
    return {name: [row[at] for row in rows] for at, name in enumerate(names)}


def _prices() -> Columns:
    """Four days in five, the price moves as it has over the last four."""
    dice, changes, prices = random.Random(0), [0.0] * 4, [100.0]
    for _ in range(2000):
        rises = (sum(changes[-4:]) > 0) == (dice.random() < 0.8)
        changes.append(dice.uniform(0.002, 0.02) * (1 if rises else -1))
        prices.append(prices[-1] * (1 + changes[-1]))
    return {"day": [str(day) for day in range(1, 2002)], "price": [f"{p:.4f}" for p in prices]}


def _dates() -> Columns:
    """After the days and the months alone, each day of January, and the first of every month."""
    endings = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd"}
    days = {day: f"{day}{endings.get(day, 'th')}" for day in range(1, 29)}
    pairs = [(str(day), text) for day, text in days.items()] + [(m[:3], m) for m in _MONTHS]
    dates = [*((day, _MONTHS[0]) for day in days), *((1, month) for month in _MONTHS[1:])]
    pairs += [(f"{month[:3]} {day}", f"the {days[day]} of {month}") for day, month in dates]
    return {"date": [left for left, _ in pairs], "words": [right for _, right in pairs]}
