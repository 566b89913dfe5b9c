"""A user's function as an anomaly."""

from __future__ import annotations

import inspect
import re
import traceback
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from syntactic_anomalies.anomalies.english.grammar import ANOMALIES, ENGLISH
from syntactic_anomalies.anomalies.grammar import Grammar
from syntactic_anomalies.anomalies.sites import Anomaly, Replace, Site, Skip, Swap
from syntactic_anomalies.core.arguments import (
    CALLABLE_PREFIX,
    as_list,
    callable_name,
    import_callable,
)
from syntactic_anomalies.core.errors import InputError, check_choice, first_line

if TYPE_CHECKING:
    from spacy.tokens import Doc

AnomalySpec = str | Callable[..., Any]
"""The name of one of ours, `python:FILE.py:FUNCTION`, or a function from a Doc to its sites."""


def resolve_anomalies(specs: Any, grammar: Grammar = ENGLISH) -> list[Anomaly]:
    """From one anomaly, several, or a mapping that gives the user's own their names."""
    named = specs.items() if isinstance(specs, Mapping) else [(None, s) for s in as_list(specs)]
    found: dict[str, tuple[AnomalySpec, Anomaly]] = {}
    for name, spec in named:
        if callable(spec) or (isinstance(spec, str) and spec.startswith(CALLABLE_PREFIX)):
            anomaly = _own_anomaly(spec, name)
        else:
            _check_built_in(spec, name)
            anomaly = grammar.anomaly(spec)
        if found.setdefault(anomaly.name, (spec, anomaly))[0] != spec:
            raise InputError(
                f"Two anomalies are called {anomaly.name!r}. Rename one function, or in Python "
                "pass a dict of names."
            )
    return [anomaly for _, anomaly in found.values()]


def _check_built_in(spec: Any, name: str | None) -> None:
    if isinstance(spec, str) and ".py" in spec:
        raise InputError(f"Write an anomaly of your own as python:FILE.py:FUNCTION, not {spec!r}.")
    check_choice("anomaly", spec, ANOMALIES)
    if name not in (None, spec):
        raise InputError(f"{spec} cannot be renamed. Give it its own name in the dict.")


def _own_anomaly(spec: AnomalySpec, name: str | None) -> Anomaly:
    rule = OwnRule(spec)
    function = getattr(rule.function, "func", rule.function)  # A partial has no name of its own.
    own_name = callable_name(function).strip("<>") if callable(spec) else spec.rpartition(":")[2]
    name = name or own_name
    is_taken = name.casefold() in (*ANOMALIES, "clean", "sentence")
    if is_taken or name.endswith("_content_only") or not re.fullmatch(r"\w[\w-]*", name):
        raise InputError(
            f"An anomaly of your own cannot be called {name!r}. Its name must be new, and hold "
            "only letters, digits, - and _. Rename the function, or in Python pass a dict of names."
        )
    summary = " ".join((inspect.getdoc(function) or "").partition("\n\n")[0].split())
    return Anomaly(name, summary, known_cues="", reorders=False, find_sites=rule)


class OwnRule:
    """Calls the user's function, and checks what it returns."""

    def __init__(self, spec: AnomalySpec) -> None:
        self._spec = spec
        self.function = (
            spec if callable(spec) else import_callable(spec.removeprefix(CALLABLE_PREFIX))
        )
        self._name = callable_name(self.function)

    @property
    def source(self) -> str:
        """For the record. It leaves out the folder, since the card may be published."""
        return (
            self._name
            if callable(self._spec)
            else Path(self._spec.removeprefix(CALLABLE_PREFIX)).name
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker imports the file itself, so what the file sets up need not be picklable.
        return (OwnRule if callable(self._spec) else _imported_in_worker), (self._spec,)

    def __call__(self, doc: Doc) -> list[Site] | Skip:
        own = doc.copy()  # The other anomalies read this sentence too.
        try:
            found = self.function(own)
            is_one = isinstance(found, str) or not isinstance(found, Iterable)
            sites = [] if found is None else [found] if is_one else list(found)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            raise InputError(
                f"{self._name} failed on {doc.text!r}, with {type(error).__name__}: "
                f"{first_line(error)} ({Path(place.filename).name}, line {place.lineno}). It must "
                "take a spaCy Doc, and return sa.Skip for a sentence that it cannot edit."
            ) from error
        if skip := next((site for site in sites if isinstance(site, Skip)), None):
            return Skip(str(skip.reason))
        try:
            if len(own) != len(doc):
                raise ValueError("changed the Doc's tokens, which it must leave as they are")
            checked = list(dict.fromkeys(_checked(site, len(doc)) for site in sites))
        except ValueError as error:
            raise InputError(f"For {doc.text!r}, {self._name} {error}.") from None
        return checked or Skip("the rule found no site")


@cache
def _imported_in_worker(spec: str) -> OwnRule:
    return OwnRule(spec)


def _checked(site: Any, length: int) -> Site:
    if isinstance(site, Replace):
        run = _run(site.index, length)
        if len(run) > 1 or not isinstance(site.text, str):
            raise ValueError(f"gave {site!r:.80}. Replace takes one token's index, and a string")
        return Replace(run.start, site.text, bool(site.certain))
    if isinstance(site, Swap):
        left, right = sorted((_run(site.left, length), _run(site.right, length)), key=min)
        if left.stop > right.start:
            raise ValueError(f"gave {site!r:.80}, whose two runs of tokens overlap")
        return Swap(left, right, bool(site.certain))
    raise ValueError(
        f"gave {site!r:.60}. It must return sa.Swap or sa.Replace sites, or sa.Skip with a reason"
    )


def _run(place: Any, length: int) -> range:
    """From a range, an index, a Token or a Span."""
    run = getattr(place, "i", place)
    if isinstance(run, Integral):
        run = range(int(run), int(run) + 1)
    elif hasattr(run, "start") and hasattr(run, "end"):
        run = range(run.start, run.end)
    if not (isinstance(run, range) and run.step == 1 and 0 <= run.start < run.stop <= length):
        raise ValueError(
            f"gave a site at {place!r:.60}, which is no run of its tokens. They go from 0 to "
            f"{length - 1}, and a run is a range, an index, a Token or a Span"
        )
    return run
