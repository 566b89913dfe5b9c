"""Marks that a lab writes for people or for its software, and that a model would read as text."""

from collections import Counter

import regex

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.stimuli.stimuli import Stimuli

_JUDGEMENT = regex.compile(r"^\(?[*?#%]+\)?(?= ?[\p{L}\"“])|(?<= )\*+(?=\p{L})")
_MARKUP = regex.compile(
    r"[|^]| / |(?<=\p{L}[.,]?)/(?=\p{L}[^/]*/\p{L})|(?<=\p{L})_(?=\p{L})|__+|</?[a-z]{1,6} ?/?>"
    r"|^\(?\d{1,3}[a-z]?[.)](?= \p{Lu})"
)
# Past this many characters a text is no stimulus, and may well hold any of them.
_LONGEST_STIMULUS = 500


def check_markup(stimuli: Stimuli) -> None:
    """One star can make an experiment's effect. So can other marks, if a condition has many."""
    short = [text for text in stimuli.texts if len(text.text) <= _LONGEST_STIMULUS]
    is_experiment = bool(stimuli.conditions) or any(t.rating is not None for t in stimuli.texts)
    sizes = Counter(text.condition for text in stimuli.texts)
    for pattern, kind, remedy in (
        (_JUDGEMENT, "a judgement or a comment", "Take such marks out"),
        (_MARKUP, "markup", "Take it out, and give regions a column each"),
    ):
        if not (marked := [(text, m) for text in short if (m := pattern.search(text.text))]):
            continue
        text, mark = marked[0]
        fault = (
            f"{text.place}: {mark[0].strip()!r} in {text.text!r:.80} looks like {kind}, and a "
            f"model reads it as text ({len(marked):,} of {len(stimuli.texts):,} have the like)."
        )
        counts = Counter(text.condition for text, _ in marked)
        is_common = any(count > max(1, sizes[name] / 3) for name, count in counts.items())
        if is_common or (is_experiment and pattern is _JUDGEMENT):
            raise InputError(f"{fault} {remedy}. If it is part of the text, pass --verbatim.")
        remark(fault)
