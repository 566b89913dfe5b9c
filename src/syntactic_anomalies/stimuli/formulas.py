"""Formulas over the surprisal of a design's regions: SyntaxGym's language, and a plain form.

`(5;%gap%)` is region 5 of the condition gap, and `verb[gap]` names the region instead. Tightest
first, the operators are `* /`, `+ -`, `< > =`, and `& |` from left to right. A formula is parsed,
and never run as code.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from math import fsum
from typing import NamedTuple, NoReturn

import numpy as np

from syntactic_anomalies.core.errors import InputError

WHOLE = "*"
"""Stands for the whole text, in place of a region."""
DEEPEST, LONGEST = 32, 10_000

_CLOSING = {"(": ")", "[": "]"}
_NUMBER = re.compile(r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?")
_SYNTAXGYM_ATOM = re.compile(r"\(([^;()\[\]]+);\s*%([^%]*)%\s*\)")
_PLAIN_ATOM = re.compile(r"([^\W\d][\w .]*|[0-9]+|\*) ?\[([^\[\]]*)\]")
_TYPESET = {"−": "-", "–": "-", "×": "*"}
_LARGEST = 1e12
# SyntaxGym's tolerance for `=`, in bits and as a share of the right side.
_EQUAL_BITS, _EQUAL_SHARE = 1e-3, 1e-5


class UnknownName(InputError):
    """A formula names a region or a condition that its design lacks."""


class Place(NamedTuple):
    region: int | None
    """None is the whole text."""
    condition: str


Surprisals = Mapping[Place, np.ndarray]
"""In bits, for each item. NaN where its text ends before the region."""


class Size(NamedTuple):
    """A number of bits for each item. Sums are exact, so that equal sides tie."""

    text: str
    weights: Mapping[Place, float]
    constant: float = 0.0
    is_sum: bool = False
    """Whether its text needs brackets after a minus."""

    def of(self, bits: Surprisals) -> np.ndarray:
        nothing = np.zeros(len(next(iter(bits.values()))))
        terms = [weight * bits[place] for place, weight in self.weights.items()]
        return np.array([fsum(row) for row in zip(nothing + self.constant, *terms, strict=True)])

    def times(self, factor: float, text: str = "") -> "Size":
        weights = {place: factor * weight for place, weight in self.weights.items()}
        return Size(text, weights, factor * self.constant)

    def plus(self, other: "Size", text: str) -> "Size":
        places = {**self.weights, **other.weights}
        weights = {p: self.weights.get(p, 0) + other.weights.get(p, 0) for p in places}
        return Size(text, weights, self.constant + other.constant, is_sum=True)


class Comparison(NamedTuple):
    text: str
    left: Size
    operator: str
    right: Size

    @property
    def margin(self) -> Size:
        """The side that should be larger, less the other. For `=`, the left less the right."""
        more, less = (self.right, self.left) if self.operator == "<" else (self.left, self.right)
        if not less.weights and not less.constant:
            return more
        taken = f"({less.text})" if less.is_sum else less.text
        return more.plus(less.times(-1), f"{more.text} - {taken}")

    def holds(self, bits: Surprisals) -> np.ndarray:
        margin = self.margin.of(bits)
        if self.operator != "=":
            return margin > 0
        return np.abs(margin) <= _EQUAL_BITS + _EQUAL_SHARE * np.abs(self.right.of(bits))

    def comparisons(self) -> Iterator["Comparison"]:
        yield self


class Combination(NamedTuple):
    text: str
    parts: Sequence["Comparison | Combination"]
    operators: Sequence[str]

    def holds(self, bits: Surprisals) -> np.ndarray:
        first, *others = (part.holds(bits) for part in self.parts)
        for operator, other in zip(self.operators, others, strict=True):
            first = first & other if operator == "&" else first | other
        return first

    def comparisons(self) -> Iterator[Comparison]:
        for part in self.parts:
            yield from part.comparisons()


Prediction = Comparison | Combination
Formula = Size | Prediction
"""Its `text` is in the plain form."""


def parse(formula: str, regions: Mapping[int, str], conditions: Sequence[str]) -> Formula:
    """`regions` has the design's names by their numbers."""
    if len(formula) > LONGEST:
        raise InputError(f"It has {len(formula):,} characters, and the limit is {LONGEST:,}.")
    return _Parser(" ".join(formula.split()), regions, conditions).whole()


def place_name(place: Place, regions: Mapping[int, str]) -> str:
    return f"{WHOLE if place.region is None else regions[place.region]}[{place.condition}]"


class _Parser:
    """A method for each level of the grammar. Only a bracket recurses."""

    def __init__(self, text: str, regions: Mapping[int, str], conditions: Sequence[str]) -> None:
        self._text, self._regions, self._conditions = text, regions, conditions
        self._numbers: dict[str, int | None] = {name: n for n, name in regions.items()}
        self._numbers[WHOLE] = None
        # The design's own names are tried first, so that they may hold any character.
        names = (sorted(map(re.escape, n), key=len)[::-1] for n in (self._numbers, conditions))
        self._known = re.compile(r"({}) ?\[ ?({}) ?\]".format(*map("|".join, names)))
        self._at = self._depth = self._atoms = 0

    def whole(self) -> Formula:
        formula = self._combination()
        if self._next():
            self._fail("an operator, or the end,")
        if not self._atoms:
            raise InputError(f"It names no region. Write one as {self._example()}.")
        return formula

    def _combination(self) -> Formula:
        parts, operators = [self._comparison()], []
        while operator := self._take("&|"):
            operators.append(operator)
            parts.append(self._comparison())
        if not operators:
            return parts[0]
        truths = [part for part in parts if not isinstance(part, Size)]
        if len(truths) < len(parts):
            raise InputError("& and | join comparisons, and one side is a number of bits.")
        rest = (f" {o} {part.text}" for o, part in zip(operators, parts[1:], strict=True))
        return Combination(parts[0].text + "".join(rest), truths, operators)

    def _comparison(self) -> Formula:
        left = self._sum()
        if not (operator := self._take("<>=")):
            return left
        right = self._sum()
        if self._take("<>="):
            raise InputError("A comparison has two sides. Write a < b < c as a < b & b < c.")
        text = f"{left.text} {operator} {right.text}"
        return Comparison(text, _size(left, operator), operator, _size(right, operator))

    def _sum(self) -> Formula:
        left = self._product()
        while operator := self._take("+-"):
            one, other = _size(left, operator), _size(self._product(), operator)
            text = f"{one.text} {operator} {other.text}"
            left = _size(one.plus(other.times(1 if operator == "+" else -1), text), operator)
        return left

    def _product(self) -> Formula:
        left = self._signed()
        while operator := self._take("*/"):
            one, other = _size(left, operator), _size(self._signed(), operator)
            text = f"{one.text} {operator} {other.text}"
            if operator == "*" and not one.weights:
                one, other = other, one
            if other.weights or (operator == "/" and not other.constant):
                raise InputError("Bits can only be multiplied or divided by a number other than 0.")
            factor = other.constant if operator == "*" else 1 / other.constant
            left = _size(one.times(factor, text), operator)
        return left

    def _signed(self) -> Formula:
        self._next()
        if self._known.match(self._text, self._at) or not (sign := self._take("+-")):
            return self._operand()
        size = _size(self._operand(), sign)
        return size if sign == "+" else size.times(-1, f"-{size.text}")

    def _operand(self) -> Formula:
        self._next()
        for pattern in (self._known, _SYNTAXGYM_ATOM, _PLAIN_ATOM):
            if found := pattern.match(self._text, self._at):
                self._at, self._atoms = found.end(), self._atoms + 1
                place = self._place(found[1].strip(), found[2].strip(), pattern is _SYNTAXGYM_ATOM)
                return Size(place_name(place, self._regions), {place: 1.0})
        if found := _NUMBER.match(self._text, self._at):
            self._at = found.end()
            return _size(Size(found[0], {}, float(found[0])), "")
        if not (opening := self._take("([")):
            self._fail(f"a number, a bracket, or a region such as {self._example()}")
        self._depth += 1
        if self._depth > DEEPEST:
            raise InputError(f"Its brackets are nested more than {DEEPEST} deep.")
        inner = self._combination()
        if not self._take(_CLOSING[opening]):
            self._fail(f"an operator or {_CLOSING[opening]}")
        self._depth -= 1
        if isinstance(inner, Size):
            return inner._replace(text=f"({inner.text})", is_sum=False)
        # The comparisons of a combination need no brackets, and are also shown alone.
        return inner if isinstance(inner, Comparison) else inner._replace(text=f"({inner.text})")

    def _place(self, region: str, condition: str, is_numbered: bool) -> Place:
        numbers = self._numbers
        if is_numbered:
            numbers = numbers | {str(number): number for number in self._regions}
        if region not in numbers:
            listed = ", ".join(f"{n} {name!r}" for n, name in self._regions.items())
            advice = f"Its regions: {listed}." if listed else "It has no regions."
            raise UnknownName(
                f"There is no region {region!r:.60}. {advice} {WHOLE} is the whole text, as in "
                f"{place_name(Place(None, self._conditions[0]), {})}."
            )
        if condition not in self._conditions:
            listed = ", ".join(map(repr, self._conditions))
            raise UnknownName(f"There is no condition {condition!r:.60}. Its conditions: {listed}.")
        return Place(numbers[region], condition)

    def _next(self) -> str:
        """The next character that is not a space, or "" at the end."""
        self._at += self._text.startswith(" ", self._at)
        found = self._text[self._at : self._at + 1]
        return _TYPESET.get(found, found)

    def _take(self, choices: str) -> str:
        if not (found := self._next()) or found not in choices:
            return ""
        self._at += 1
        return found

    def _fail(self, expected: str) -> NoReturn:
        rest = self._text[self._at :]
        where = f"at {rest!r:.40}" if rest else "at its end"
        raise InputError(f"Expected {expected} {where}. The operators are + - * / < > = & and |.")

    def _example(self) -> str:
        place = Place(next(reversed(list(self._regions)), None), self._conditions[0])
        return (
            f"{place_name(place, self._regions)} or ({place.region or WHOLE};%{place.condition}%)"
        )


def _size(formula: Formula, operator: str) -> Size:
    if not isinstance(formula, Size):
        raise InputError(f"{operator} takes numbers of bits, and one side is a comparison.")
    if not all(abs(n) < _LARGEST for n in (formula.constant, *formula.weights.values())):
        raise InputError("One of its numbers is too large.")
    return formula
