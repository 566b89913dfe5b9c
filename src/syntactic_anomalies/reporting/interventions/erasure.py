"""What erasing an anomaly does to the model's preference on that anomaly."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import Cell, Plot, ResultTable, Section, number
from syntactic_anomalies.reporting.interventions.erased import (
    AGAINST_SHUFFLED,
    AGAINST_UNEDITED,
    DAMAGE,
    INCOMPLETE,
    LATER_MARGIN,
    MARGIN,
    PAIR_ACCURACY,
    PREFERENCES,
    UNCHECKED,
    UNREAD,
    Erased,
    Measure,
)
from syntactic_anomalies.reporting.interventions.results import InterventionResults
from syntactic_anomalies.reporting.phrases import (
    counted,
    from_to,
    listing,
    percent,
    some,
    value_range,
    with_interval,
)
from syntactic_anomalies.results.measurements import Measurement
from syntactic_anomalies.results.verdicts import is_above

_MOST_SPELLED_OUT, _MOST_AT_A_GLANCE = 3, 12
CHANGES = [f"change {AGAINST_UNEDITED}", f"change {AGAINST_SHUFFLED}"]
_UNCORRECTED = "A verdict is corrected for many tests, and an interval is not."
KEY = f"An effect must be clear, with one sign, in both comparisons. {_UNCORRECTED}"
_METHOD = (
    "LEACE removes, from every token's state at one layer, the direction that tells a task's "
    "normal sentences from its perturbed ones. The model then scores the test pairs again. Any "
    "edit disturbs a model, so the control is the mean of three erasers of the same rank that were "
    "fitted to shuffled labels. An effect must be clear, and have the same sign, both against that "
    "control and against the unedited model. “No clear effect” does not mean none: the interval "
    "says how large one could be.\n"
    "The change in the log-probability of normal sentences is the damage that the edit does. An "
    "eraser that does much damage may lower the margin for that reason alone.\n"
    "A causal model knows of an error only from that word on. So it also has a margin on later "
    "words, which are those after the first that differs.\n"
    "A fresh linear probe on the mean of a sentence's states, trained on pairs that the eraser "
    "never saw, checks the erasure. If it still differs from chance, the erasure was incomplete. "
    "Even a complete one leaves what is not linear, and later layers can find the anomaly anew."
)


def section(results: InterventionResults) -> Section:
    question = "Does the model still prefer the normal sentence once the anomaly is erased?"
    section = Section("Erasure", question, _METHOD)
    section.findings += sentences(results)
    section.elements += [table(results, results.erasures, "Erasing each task"), _checks(results)]
    for label in results.models:
        for measure in (*PREFERENCES, DAMAGE):
            section.part(label).elements += _dots(results, results.erasures_in(label), measure)
    return section


def sentences(results: InterventionResults) -> Iterator[str]:
    leading = [each for each in results.erasures if each.model in results.leading]
    for label in results.leading:
        own = results.erasures_in(label)
        if len(leading) > _MOST_SPELLED_OUT and own[1:]:
            yield _tally(own)
        else:
            yield from map(_spelled_out, own)


def verdict(erased: Erased) -> str:
    """What follows “erasing it” in a sentence."""
    clauses = [
        f"{verb} {listing(names)}"
        for sign, verb in ((-1, "lowers"), (1, "raises"))
        if (names := [measure.name for measure in PREFERENCES if erased.sign(measure) == sign])
    ]
    if clauses:
        return f"clearly {', and '.join(clauses)}"
    if not erased.is_judged():
        return "was tested on too few pairs to judge"
    return "has no clear effect on the preference"


def _spelled_out(erased: Erased) -> str:
    parts = [f"In {erased.model}, erasing {erased.task} at layer {erased.layer} {verdict(erased)}."]
    changes = [
        f"{measure.name}{_unedited(erased, measure)} by {with_interval(m, measure.style)}"
        for measure in PREFERENCES
        if (m := erased.beyond_control(measure))
    ]
    if changes:
        parts.append(f"Against shuffled erasers, it changes {listing(changes)}.")
    unconfirmed = [
        f"{measure.name} by {with_interval(m, measure.style)} ({erased.shortfall(measure)})"
        for measure in erased.unconfirmed
        if (m := erased.change(measure))
    ]
    if unconfirmed:
        parts.append(
            f"Against the unedited model, it changes {listing(unconfirmed)}. That does not count, "
            "as an effect must be clear in the same way in both comparisons."
        )
    parts += shares([erased])
    return " ".join([*parts, *damage([erased] if erased.has_effect else []), *_check(erased)])


def _unedited(erased: Erased, measure: Measure) -> str:
    if not (m := erased.unedited(measure)):
        return ""
    shown = percent(m) if measure is PAIR_ACCURACY else f"{m['value']:z.2f} nats"
    return f" ({shown} unedited)"


def shares(cases: Sequence[Erased]) -> Iterator[str]:
    """The changes in proportion. A margin that may be zero has no share to take."""
    clauses = []
    for measure in (MARGIN, LATER_MARGIN):
        found = [(each.change(measure), each.unedited(measure)) for each in cases]
        own = [
            abs(change["value"]) / whole["value"]
            for change, whole in found
            if change and whole and (whole["ci_low"] or 0) > 0
        ]
        if own and len(own) == len(cases):
            clauses.append(f"{max(own):.1%} of {measure.name}")
    if clauses:
        largest = "largest " if cases[1:] else ""
        yield f"The {largest}change {AGAINST_UNEDITED} is {listing(clauses)}."


def shortfalls(nulls: Iterable[Erased]) -> dict[str, list[Erased]]:
    """The cases with a clear change that is no effect, by the reason."""
    found: dict[str, list[Erased]] = {}
    for each in nulls:
        for reason in dict.fromkeys(map(each.shortfall, each.unconfirmed)):
            found.setdefault(reason, []).append(each)
    return found


def readings(cases: Sequence[Erased]) -> str:
    """`96.5% before erasing and 56.2% after`. All must have been checked."""
    before, after = (
        value_range(filter(None, (each.reading(when) for each in cases)))
        for when in ("before", "after")
    )
    return f"{before} before erasing and {after} after"


def damage(effects: Sequence[Erased]) -> Iterator[str]:
    """What must stand beside any claim of an effect."""
    own = [m for each in effects if (m := each.change(DAMAGE))]
    controls = [m for each in effects if (m := each.control(DAMAGE))]
    if own and controls:
        size = with_interval(own[0], "nats") if len(own) == 1 else sizes(own)
        where = "The edit changes" if len(own) == 1 else "In those cases the edit changes"
        yield f"{where} {DAMAGE.name} by {size}, and shuffled erasers do so by {sizes(controls)}."


def sizes(measurements: Iterable[Measurement]) -> str:
    """`-0.30 to +0.10 nats`"""
    values = [m["value"] for m in measurements]
    return f"{from_to(f'{min(values):+z.2f}', f'{max(values):+z.2f}')} nats"


def bounds(nulls: Sequence[Erased]) -> str:
    """How large the effects could be that were not clear. All must have been judged."""
    clauses = []
    for measure, scale, unit in ((MARGIN, 1, "nats"), (PAIR_ACCURACY, 100, "points")):
        found = [m for each in nulls if (m := each.beyond_control(measure)) and "verdict" in m]
        if found:
            low, high = min(m["ci_low"] for m in found), max(m["ci_high"] for m in found)
            digits = ".2g" if scale * max(-low, high) < 0.1 else ".2f" if scale == 1 else ".1f"
            span = f"{scale * low:+z{digits}} to {scale * high:+z{digits}} {unit}"
            clauses.append(f"{span} for {measure.name}")
    return f"against shuffled erasers, the intervals lie within {listing(clauses)}"


def _check(erased: Erased) -> Iterator[str]:
    before, after = erased.reading("before"), erased.reading("after")
    less = "" if erased.has_effect else ", and the lack of an effect says less"
    if not (before and after) or erased.check == UNCHECKED:
        yield "The pairs are too few to check whether the erasure was complete."
    elif erased.check == INCOMPLETE:
        side = "above" if is_above(after) else "below"
        yield (
            f"A fresh probe is still clearly {side} chance afterwards ({with_interval(after)}, "
            f"from {percent(before)}), so the erasure was incomplete{less}."
        )
    elif erased.check == UNREAD:
        yield (
            f"A probe was not clearly above chance there even before ({with_interval(before)}), so "
            "there may have been nothing to erase."
        )
    else:
        yield f"A fresh probe goes from {percent(before)} to {with_interval(after)}."


def _tally(own: Sequence[Erased]) -> str:
    """The erasures of one model, counted by their outcome."""
    is_one_layer = len({each.layer for each in own}) == 1

    def named(cases: Iterable[Erased]) -> str:
        return some((e.task if is_one_layer else f"{e.task} at layer {e.layer}" for e in cases), 4)

    where = f" at layer {own[0].layer}" if is_one_layer else ""
    start = f"In {own[0].model}, erasing a task{where}"
    effects = [each for each in own if each.has_effect]
    nulls = [each for each in own if each.is_null]
    clauses = [
        f"{verb} {measure.name} for {named(cases)} "
        f"({len(cases)} of {counted(len(own), 'case')}{_size(cases, measure)})"
        for measure in PREFERENCES
        for sign, verb in ((-1, "lowers"), (1, "raises"))
        if (cases := [each for each in effects if each.sign(measure) == sign])
    ]
    parts = [f"{start} clearly {'; '.join(clauses)}.", *damage(effects)] if effects else []
    if nulls:
        subject = "Erasing a task" if parts else start
        parts.append(
            f"{subject} has no clear effect on the preference on that task, for {named(nulls)}: "
            f"{bounds(nulls)}."
        )
    parts += shares([*effects, *nulls])
    for reason, cases in shortfalls(nulls).items():
        parts.append(f"For {named(cases)}, a change is {reason}.")
    if few := [each for each in own if each not in effects and each not in nulls]:
        parts.append(f"There are too few pairs of {named(few)} to judge erasure in {own[0].model}.")
    if checked := [each for each in own if each.check != UNCHECKED]:
        parts.append(f"A fresh probe's accuracy is {readings(checked)}.")
    if cases := [each for each in own if each.check == INCOMPLETE]:
        less = ", so the lack of an effect says less there" if set(cases) & set(nulls) else ""
        parts.append(f"The erasure was incomplete for {named(cases)} ({readings(cases)}){less}.")
    if cases := [each for each in own if each.check == UNREAD]:
        parts.append(
            f"For {named(cases)}, a probe was not clearly above chance even before, so there may "
            "have been nothing to erase."
        )
    return " ".join(parts)


def _size(cases: Sequence[Erased], measure: Measure) -> str:
    if measure.style != "nats":
        return ""
    found = filter(None, (each.beyond_control(measure) for each in cases))
    return f", {sizes(found)} {AGAINST_SHUFFLED}"


def _dots(
    results: InterventionResults, own: Sequence[Erased], measure: Measure, part: str = ""
) -> list[Plot]:
    """`own` holds the erasures of one model. Changes of a rate are in points."""
    if not (own := [each for each in own if each.change(measure)]):
        return []
    own = sorted(own, key=lambda each: each.layer)
    series = {
        "its eraser": [_scaled(each.change(measure), measure) for each in own],
        "shuffled erasers": [_scaled(each.control(measure), measure) for each in own],
    }
    rows = [(f"layer {each.layer}", each.task) for each in own]
    title = results.tagged(f"What erasing does to {measure.name}{part}: {own[0].model}")
    return plots.dots(
        title, rows, series, axis=f"{CHANGES[0]} ({measure.style})", chance=0, is_rate=False
    )


def _scaled(m: Measurement | None, measure: Measure) -> Measurement | None:
    if not m or measure is not PAIR_ACCURACY:
        return m
    return {name: m[name] and 100 * m[name] for name in ("value", "ci_low", "ci_high")}


def at_a_glance(results: InterventionResults) -> Plot | None:
    own = results.erasures_in(results.erasures[0].model)
    shown = own[:_MOST_AT_A_GLANCE]
    part = f", the first {len(shown)} of {len(own)} cases" if shown != own else ", at a glance"
    return next(iter(_dots(results, shown, MARGIN, part)), None)


def table(results: InterventionResults, cases: Sequence[Erased], title: str) -> ResultTable:
    header = ["erased", "scored", "model", "layer", "measure", "unedited", *CHANGES]
    header += ["outcome", f"shuffled erasers {AGAINST_UNEDITED}"]
    rows: list[list[Cell]] = [
        [
            each.erased,
            each.task if each.task != each.erased else None,
            each.model,
            each.layer,
            f"{measure.name.removeprefix('the ')} ({'%' if measure is PAIR_ACCURACY else 'nats'})",
            number(each.unedited(measure), "percent" if measure is PAIR_ACCURACY else "nats"),
            number(each.change(measure), measure.style),
            number(each.beyond_control(measure), measure.style),
            each.outcome(measure),
            number(each.control(measure), measure.style),
        ]
        for each in cases
        for measure in (*PREFERENCES, DAMAGE)
        if each.change(measure)
    ]
    found = ResultTable(results.tagged(title), header, rows, leads=True).without_empty_columns()
    filters = [name for name in (*header[:5], "outcome") if name in found.header]
    return replace(found, filters=filters, key=KEY)


def _checks(results: InterventionResults) -> ResultTable:
    header = ["task", "model", "layer", "before", "after", "the erasure"]
    rows: list[list[Cell]] = [
        [e.task, e.model, e.layer, number(e.reading("before")), number(e.reading("after")), e.check]
        for e in results.erasures
    ]
    title = results.tagged("A fresh probe's accuracy (%)")
    return ResultTable(title, header, rows, filters=[*header[:3], header[-1]], key=_UNCORRECTED)
