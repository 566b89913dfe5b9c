"""What is asked of a design: the predictions that came with it, and those of `--contrast`."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.stimuli.formulas import Formula, Size, UnknownName, parse
from syntactic_anomalies.stimuli.stimuli import Stimuli

ALL = "all"
"""The `subset` of a design's predictions taken together."""
FIRST_PREDICTION = "prediction_1"
_NAMED = re.compile(r"([^=\[\];%<>]+)=(.*)", re.S)


class Contrast(NamedTuple):
    name: str
    formula: Formula
    is_own: bool = False
    """Whether it came with the file."""

    @property
    def effects(self) -> dict[str, Size]:
        """By their `subset`. Those of a prediction are the margins of its comparisons."""
        if isinstance(self.formula, Size):
            return {self.name: self.formula}
        margins = [comparison.margin for comparison in self.formula.comparisons()]
        if len(margins) == 1:
            return {self.name: margins[0]}
        return {f"{self.name}.{number}": margin for number, margin in enumerate(margins, start=1)}


def contrasts_of(files: Sequence[Stimuli], given: Sequence[str]) -> dict[str, list[Contrast]]:
    """For each design by its name. Each of `given` goes to the designs that have its names."""
    designs = [each for each in files if each.conditions]
    if given and not designs:
        raise InputError(
            "--contrast needs a design, and no file has both items and conditions. Name their "
            "columns with --item and --condition."
        )
    found = {design.name: _own(design) for design in designs}
    for text in given:
        if not (named := _NAMED.fullmatch(text)) or not named[1].strip():
            raise InputError(f"--contrast takes NAME=FORMULA, and {text!r:.80} has no name.")
        name, faults = " ".join(named[1].split()), []
        for design in designs:
            try:
                found[design.name].append(_parsed(name, named[2], design, f"--contrast {name}"))
            except UnknownName as error:
                faults.append(error)
        if len(faults) == len(designs):
            raise faults[0]
        if faults:
            remark(
                f"--contrast {name} is left out for {len(faults):,} of {len(designs):,} designs, "
                f"which lack its names. {faults[0]}"
            )
    for test, contrasts in found.items():
        names = [ALL, *(name for each in contrasts for name in {each.name, *each.effects})]
        for name in (name for name, count in Counter(names).items() if count > 1):
            raise InputError(f"{test} has a figure called {name!r}. Give --contrast another name.")
    return found


def _own(design: Stimuli) -> list[Contrast]:
    return [
        _parsed(f"prediction_{number}", text, design, f"Prediction {number}")._replace(is_own=True)
        for number, text in enumerate(design.predictions, start=1)
    ]


def _parsed(name: str, formula: str, design: Stimuli, called: str) -> Contrast:
    try:
        return Contrast(name, parse(formula, design.regions, design.conditions))
    except InputError as error:
        raise type(error)(f"{called}, on {design.name}: {error}") from None
