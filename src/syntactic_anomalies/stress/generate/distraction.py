"""The distraction tests: a tautology joined to a sentence leaves the label as it was."""

import re
from collections.abc import Sequence

from syntactic_anomalies.core.errors import InputError, check_choice
from syntactic_anomalies.stress.generate.assertion import is_negated

TAUTOLOGIES = {
    "word_overlap": "true is true",
    "negation": "false is not true",
    "length_mismatch": "true is true",
}

_STOPS, _CLOSERS = ".!?…,;: ", "\"'”’)]"
_ABBREVIATION = re.compile(r"\b(?:(?:[A-Za-z]\.){2,}|(?:etc|Inc|Ltd|Corp|Co|Jr|Sr)\.)$")


def append_tautology(text: str, tautology: str, times: int = 1) -> str:
    """Join it on before the final punctuation, however many full stops come earlier."""
    addition = f" and {tautology}" * times
    if _ABBREVIATION.search(text[-20:]):
        return f"{text}{addition}."
    ending = text[len(text.rstrip(_STOPS + _CLOSERS)) :]
    # A bracket or quote that closes before the stop belongs to the last word.
    ending = ending.lstrip(_CLOSERS)
    return text[: len(text) - len(ending)] + addition + ending


def choose_tautologies(given: Sequence[str]) -> dict[str, str]:
    """`TEST=TEXT` sets one test's. Plain text goes to `negation` if negated, else to the others."""
    chosen: dict[str, str] = {}
    for entry in given:
        if named := re.fullmatch(r"(\w+)=(.*)", entry):
            check_choice("distraction test", named[1], TAUTOLOGIES)
            tests, entry = [named[1]], named[2]
        else:
            tests = ["negation"] if is_negated(entry) else ["word_overlap", "length_mismatch"]
        text = " ".join(entry.split()).removeprefix("and ").rstrip(_STOPS)
        if not text:
            raise InputError('--tautology needs some text, such as "green is not red".')
        if repeated := [test for test in tests if test in chosen]:
            raise InputError(f"--tautology gives {repeated[0]} two texts. Build once for each.")
        chosen |= dict.fromkeys(tests, text)
    return TAUTOLOGIES | chosen
