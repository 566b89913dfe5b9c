"""The summary of a probing study. It is about the most accurate encoder."""

from collections.abc import Iterator, Mapping, Sequence

from syntactic_anomalies.reporting.elements import Summary
from syntactic_anomalies.reporting.opening import glance
from syntactic_anomalies.reporting.phrases import count_range, listing, percent, some, with_interval
from syntactic_anomalies.reporting.probes.control_warnings import missing_controls
from syntactic_anomalies.reporting.probes.controls import control_names, controls_of, tested_only
from syntactic_anomalies.reporting.probes.encoders import EncoderResults
from syntactic_anomalies.reporting.ranking import margin, tasks_by_margin
from syntactic_anomalies.reporting.rivals import between_tasks, seen_from
from syntactic_anomalies.reporting.studies import Studies
from syntactic_anomalies.results.manifest import has_one_seed
from syntactic_anomalies.results.measurements import MATCHED, Measurement, distinct, select
from syntactic_anomalies.results.verdicts import (
    clear_sign,
    is_above,
    is_ahead,
    is_below,
    negated,
    unconfirmed_sign,
)

_PROBES = {"logreg": "Linear", "mlp": "Small neural"}


def summary(studies: Studies) -> Summary | None:
    if not (encoders := [encoder for encoder in studies.main_encoders if encoder.chosen]):
        return None
    first = encoders[0]
    sentences = [_tested(studies, encoders), _result(first, encoders), _standing(studies, first)]
    figures = {encoder.short_model: encoder.chosen for encoder in encoders}
    plot = glance.bars_at_a_glance("accuracy", figures, chance=0.5, with_pairs=True)
    if series := glance.series_ending_in(studies, first.run, first.name):
        layer = series.view["layer"]
        what = "detection" if layer is None else f"detection at layer {layer}"
        sentences[2] = glance.during_training(what, series, series.detection)
        plot = glance.curves_at_a_glance("accuracy", series, series.detection)
    ranked = tasks_by_margin(first.chosen)
    caveat = next(_caveats(studies, first))
    return Summary([*sentences, caveat], plot, [ranked[0], ranked[-1]])


def _tested(studies: Studies, encoders: list[EncoderResults]) -> str:
    kinds = {encoder.run.manifest["settings"]["probe"] for encoder in encoders}
    start = f"{_PROBES[kinds.pop()]} probes" if len(kinds) == 1 else "Probes"
    figures = [m for encoder in encoders for m in encoder.chosen.values()]
    size, tasks = count_range([m["n"] for m in figures]), distinct(figures, "test")
    models = glance.named(
        [glance.subject(studies, e.run, e.name, e.short_model) for e in encoders], "encoder"
    )
    what = f"the task {tasks[0]}" if len(tasks) == 1 else f"each of {len(tasks)} tasks"
    if any(len(encoder.chosen) < len(tasks) for encoder in encoders):
        what = f"each of their tasks ({len(tasks)} in all)"
    return (
        f"{start} on {models} were trained to tell normal from broken sentences, and tested on "
        f"{size} unseen sentences of {what}."
    )


def _result(encoder: EncoderResults, encoders: Sequence[EncoderResults]) -> str:
    def shown(m: Measurement) -> str:
        return f"{m['test']} ({', '.join(figures_of(m))})"

    def figures_of(m: Measurement) -> list[str]:
        words = [f"accuracy {with_interval(m)}"]
        words += [f"pair accuracy {percent(m['pair_accuracy'])}"] if m["pair_accuracy"] else []
        words += [f"chance {m['chance']:.1%}"] if m["chance"] != 0.5 else []
        words += [m["place"]] if m["place"] and len(places) > 1 else []
        return words

    figures, ranked = encoder.chosen, tasks_by_margin(encoder.chosen)
    places, best, worst = distinct(figures.values(), "place"), ranked[0], ranked[-1]
    is_chosen = bool(select(encoder.by_analysis["detection"], metric="validation_accuracy"))
    subject = encoder.short_model
    own_run = sum(other.run is encoder.run and not other.is_bag_of_words for other in encoders)
    if own_run > 2 and all(other.chosen.keys() == figures.keys() for other in encoders):
        subject += ", the most accurate on average,"
    if len(places) > 1:
        subject = f"At the layers chosen on validation, {subject}"
    elif places[0]:
        subject = f"At {places[0]}{', chosen on validation' if is_chosen else ''}, {subject}"
    if best == worst:
        return f"{subject} reached {listing(figures_of(figures[best]))}."
    if margin(figures[best]) == margin(figures[worst]):
        return f"{subject} did equally well on every task, such as {shown(figures[best])}."
    own = select(encoder.run.measurements, encoder=encoder.name)
    gap = glance.gap_between(best, worst, between_tasks(own, "accuracy"))
    did = "did" if len(distinct(figures.values(), "chance")) == 1 else "did, against chance,"
    return (
        f"{subject} {did} best on {shown(figures[best])} and worst on {shown(figures[worst])}{gap}."
    )


def _standing(studies: Studies, encoder: EncoderResults) -> str:
    """Against chance, its controls and the next best encoder."""
    detected = {task: is_above(m) for task, m in encoder.chosen.items()}
    if not any(detected.values()):
        if len(detected) == 1:
            return "That is not clearly above chance."
        return "It is not clearly above chance on any task."
    clauses = [f"It is clearly above chance on {glance.which_of(detected)}"]
    if len(detected) == 1:
        clauses = ["That is clearly above chance"]
    if tested := tested_only({t: controls_of(studies, encoder, t) for t in encoder.chosen}):
        names = control_names(tested.values())
        names = f"all its controls ({names})" if " and " in names else names
        changes = {task: [each.change for each in own] for task, own in tested.items()}
        clauses.append(_against(names, changes, len(detected)))
    rivals = _rivals(studies, encoder)
    for name, differences in rivals[:1]:
        clauses.append(_against(name, {m["test"]: [m] for m in differences}, len(detected)))
    losses = {}
    for name, differences in rivals:
        if behind := [m for m in differences if is_ahead(negated(m))]:
            where = f" on {some(distinct(behind, 'test'), 3)}" if len(detected) > 1 else ""
            losses[name + where] = behind
    if losses:
        surely = _surely([m for own in losses.values() for m in own])
        clauses[-1] += f", but {surely} worse than {some(losses, 3)}"
    return f"{', and '.join(clauses)}."


def _against(rival: str, changes: Mapping[str, Sequence[Measurement | None]], tasks: int) -> str:
    """It is better on a task if it is ahead in all of that task's changes."""
    won = {task: all(map(is_ahead, own)) for task, own in changes.items()}
    if not any(won.values()):
        where = " on any task" if len(won) > 1 else f" on {listing(won)}" if tasks > 1 else ""
        return f"not clearly better than {rival}{where}"
    text = f"{_surely([m for own in changes.values() for m in own])} better than {rival}"
    if tasks == 1:
        return text
    return f"{text} on {glance.which_of(won) if len(won) > 1 else listing(won)}"


def _surely(differences: Sequence[Measurement | None]) -> str:
    return "perhaps" if any(map(unconfirmed_sign, differences)) else "clearly"


def _rivals(studies: Studies, encoder: EncoderResults) -> list[tuple[str, list[Measurement]]]:
    """Those of its own run if it has any, so that sharing a page does not change the sentence."""
    differences = seen_from(encoder.model, studies.comparisons("accuracy_change"), "encoder")
    others = [e for e in studies.main_encoders if e is not encoder and not e.is_bag_of_words]
    return [
        (other.short_model, own)
        for other in [e for e in others if e.run is encoder.run] or others
        if (own := select(differences, versus=other.model))
    ]


def _rests_on_one_seed(studies: Studies, encoder: EncoderResults) -> bool:
    differences = (m for _, own in _rivals(studies, encoder) for m in own)
    return has_one_seed(encoder.run.manifest) or any(m.get("one_seed") for m in differences)


def _caveats(studies: Studies, encoder: EncoderResults) -> Iterator[str]:
    """The gravest comes first."""
    figures = encoder.chosen
    permuted = select(encoder.by_analysis["permuted_labels"], metric="accuracy")
    if off := distinct((m for m in permuted if clear_sign(m)), "test"):
        yield f"Distrust the run: with permuted labels, the probes are not at 50% on {some(off)}."
    if below := [task for task, m in figures.items() if is_below(m)]:
        yield f"On {some(below)} it is clearly below chance, so check the labels and the splits."
    tested = [e.chosen for e in studies.main_encoders if e.chosen]
    yield from glance.on_different_tasks(encoder.short_model, tested)
    detected = [task for task, m in figures.items() if is_above(m)]
    if not detected:
        yield "That does not show that the vectors lack the signal, as more pairs might find it."
    seeds = ""
    if _rests_on_one_seed(studies, encoder):
        seeds = "probes of one seed cannot show that an encoder is better (use --seeds 5)"
    unbeaten = {
        (task, each.label): (each.change["value"], task, each)
        for task in detected
        for each in controls_of(studies, encoder, task)
        if each.change and not is_ahead(each.change)
    }
    if unbeaten:
        _, task, control = min(unbeaten.values(), key=lambda each: each[0])
        others = [name for name in dict.fromkeys(name for name, _ in unbeaten) if name != task]
        text = (
            f"But on {task}, its {percent(figures[task])} is not clearly better than "
            f"{control.label} ({percent(control.accuracy)})"
        )
        text += f", and it fails a control on {some(others, 3)} too" if others else ""
        yield f"{text}; and {seeds}." if seeds else f"{text}."
    caveats = [seeds] if seeds and len(studies.main_encoders) > 1 else []
    if missing := dict.fromkeys(n for task in figures for n in missing_controls(encoder, task)):
        caveats.append(
            f"there is no control for {listing(missing)} (use --controls), so simpler cues may "
            "explain these figures"
        )
    if chances := [f"{m['chance']:.1%} on {t}" for t, m in figures.items() if m["chance"] != 0.5]:
        caveats.insert(0, f"the labels are unbalanced, so chance is {some(chances, 3)}")
    if caveats or seeds:
        yield f"But {', and '.join(caveats[:2] or [seeds])}."
    matched = encoder.select("surprisal", subset=MATCHED)
    if lost := [m["test"] for m in matched if m["test"] in detected and not is_above(m)]:
        yield (
            f"But on {some(lost, 3)} that may be mere improbability: among equally improbable "
            f"sentences, {encoder.short} is not clearly above chance."
        )
    if len(runs := {e.run.manifest["dataset"]["fingerprint"] for e in studies.encoders}) > 1:
        yield f"These runs used {len(runs)} different datasets, so compare them with care."
    yield "A probe shows that the vectors hold this information, and not that the model uses it."
