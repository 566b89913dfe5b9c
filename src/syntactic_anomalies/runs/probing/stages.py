"""The stages that one encoder passes through: encoding it, and the analyses of each stage."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np
import psutil
import pyarrow.compute as pc

from syntactic_anomalies.analyses.analysis import Need, Stage
from syntactic_anomalies.analyses.study import FittedProbe, ProbeSpec, Study
from syntactic_anomalies.analyses.word_probes import (
    WORDS_PER_SENTENCE,
    word_layers,
    word_probe_needs,
)
from syntactic_anomalies.core import progress
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.models.cache.disk import check_disk
from syntactic_anomalies.models.encoders.families import is_neural
from syntactic_anomalies.models.encoders.protocol import View
from syntactic_anomalies.models.loaded import LoadedModel
from syntactic_anomalies.models.loading.transformer import NoHead
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.results.layers import chosen_views
from syntactic_anomalies.results.measurements import (
    GENERAL,
    GENERAL_WORDS,
    LOCALIZATION,
    joined_predictions,
    matching,
    studied_views,
)
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.runs.probing.plan import Plan

REFERENCE_SENTENCE = "A man wearing a yellow scarf rides a bike."
"""Its vector is stored, so that `score` can tell whether an encoder has changed."""
REFERENCE_WIDTH = 64
"""How many of that vector's dimensions are stored."""

# The tagger, batches in the model, vectors that wait to be written, and the results.
_BUFFERS = 1_500_000_000
_READ_VECTORS = Need.VECTORS | Need.EVERY_LAYER


def sentences_to_encode(study: Study, plan: Plan) -> list[str]:
    return [*plan.sentences(study.data, _READ_VECTORS), REFERENCE_SENTENCE]


def check_room(study: Study, plan: Plan, model: LoadedModel) -> None:
    """Refuse if the disk is too small for what is still to be encoded."""
    needed = model.vectors.bytes_needed(
        plan.sentences(study.data, _READ_VECTORS | Need.TOKEN_STATES)
    )
    if Need.UNTRAINED_VECTORS in plan.uses:
        # Random weights take as much again. Of all layers, they need the last and those chosen.
        share = (2 + len(study.data.tasks)) / len({view.layer for view in model.encoder.outputs})
        needed = round(needed * (1 + min(share, 1) if model.options.layers == "all" else 2))
    if Need.TOKEN_STATES in plan.uses and (states := model.token_states):
        layers = word_layers(states, [view.layer for view in model.encoder.outputs])
        disk, fitting = word_probe_needs(study, states, layers)
        needed += disk
        memory = psutil.Process().memory_info().rss + fitting + _BUFFERS
        progress.tell(
            f"Word probes store {WORDS_PER_SENTENCE} words of each sentence that they are fitted "
            f"on, which needs {disk / 1e9:.2f} GB of disk. The run should take about "
            f"{memory / 1e9:.1f} GB of memory."
        )
    if not model.encoder.fingerprint:  # Each process of a machine keeps a copy of its own.
        needed *= int(os.environ.get("LOCAL_WORLD_SIZE", "1"))
    check_disk(needed, quietly=bool(model.ref.series))


def run_stages(study: Study, plan: Plan) -> None:
    """Run each analysis of an encoder once, on `study.model`."""
    model, sentences = study.model, sentences_to_encode(study, plan)
    # Otherwise it was identified by its vectors, and has them.
    if is_unread := bool(model.encoder.fingerprint) or model.vectors.lacks(sentences):
        check_room(study, plan, model)
    views = model.encoder.outputs
    main = max(views, key=lambda view: view.layer or 0)
    every, has_token_states = _specs(study, views), model.token_states is not None

    def run(stage: Stage, study: Study, in_depth: list[ProbeSpec]) -> None:
        for analysis in plan.at(stage).values():
            if Need.TOKEN_STATES in analysis.needs and not has_token_states:
                remark(f"{model.name} gives no vector for each word, so it has no word probes.")
            elif Need.OWN_HEAD not in analysis.needs or _has_head(model):
                reads_all = analysis.needs & (Need.EVERY_LAYER | Need.TOKEN_STATES)
                analysis.run(study, every if reads_all else in_depth)

    of_words = replace(study)  # Its rows follow those of the sentence probes.
    of_words.details = study.details
    if plan.at(Stage.TOKEN_STATES):
        model.encoder.lengths(sentences)  # It refuses a sentence that has no tokens.
        run(Stage.TOKEN_STATES, of_words, every)
    if is_unread:
        model.vectors.ensure(sentences)
    study.about.update(model.encoder.details, fingerprint=model.encoder.fingerprint)
    reference = model.vectors.read(main, [REFERENCE_SENTENCE])[0]
    study.details["reference_vectors"] = {model.name: reference[:REFERENCE_WIDTH].tolist()}

    best = best_view(study.detectors(every))
    study.about.update(main_view=main._asdict(), best_view=best._asdict())
    if model.options.layers == "all":  # Every analysis at every layer would take days.
        views = [view for view in views if view.layer == main.layer or view == best]
    in_depth = [spec for spec in every if (spec.layer, spec.pooling) in views]

    run(Stage.EVERY_LAYER, study, in_depth)
    run(Stage.VECTORS, study, in_depth)
    study.log.extend(of_words.log)
    if not any(Need.TOKEN_STATES in each.needs for each in plan.at(Stage.OWN_HEAD).values()):
        model.release_encoder()  # A head in another dtype needs its room.
    run(Stage.OWN_HEAD, study, in_depth)
    if plan.at(Stage.UNTRAINED):
        _run_untrained(study, plan, views)


def _has_head(model: LoadedModel) -> bool:
    try:
        return bool(model.scorer)
    except NoHead as error:
        cause = error if model.ref.tokenizer else "It has no causal or masked language-model head."
        remark(f"There is no preference of {model.name} to set beside its probes. {cause}")
        return False


def _run_untrained(study: Study, plan: Plan, views: Sequence[View]) -> None:
    trained = study.model
    if not is_neural(trained.ref):
        remark(
            f"The random-weights control does not apply to {trained.name}, which has no network "
            "whose weights can be drawn anew."
        )
        return
    chosen = _chosen(study, trained.name)
    layers = trained.options.layers
    if layers == "all":
        layers = list(dict.fromkeys(view.layer or 0 for view in (*views, *chosen.values())))
    with trained.untrained(layers, seed=0) as study.loaded:
        study.model.vectors.ensure(plan.sentences(study.data, Need.UNTRAINED_VECTORS))
        specs = _specs(study, views)
        study.at_chosen_layers = {
            task: _specs(study, [view]) for task, view in chosen.items() if view not in views
        }
        for analysis in plan.at(Stage.UNTRAINED).values():
            analysis.run(study, specs)


def _chosen(study: Study, encoder: str) -> dict[str, View]:
    """Each task's own best view, by the rule of the report."""
    manifest = study.details | {"settings": {"seeds": len(study.seeds)}}
    found = chosen_views(Results(manifest, study.log.measurements()), encoder)
    return {task: View(**view) for task, view in found.items()}


def best_view(detectors: Sequence[FittedProbe]) -> View:
    """By validation accuracy, averaged over tasks and seeds."""
    scores: dict[View, list[float]] = {}
    for fitted in detectors:
        view = View(fitted.spec.layer, fitted.spec.pooling)
        scores.setdefault(view, []).append(fitted.probe.tuned["validation_accuracy"])
    return max(scores, key=lambda view: fmean(scores[view]))


def at_main_view(part: Results, study: Study) -> Results:
    """Without the other layers' probes and predictions, which over a sweep would take gigabytes.

    The report still needs the predictions of a layer that was studied in depth, or chosen.
    """
    about = part.about
    chosen = _chosen(study, next(iter(part.manifest["encoders"])))
    main = about["main_view"]
    views = {View(**view) for view in studied_views(part.measurements, main)}
    views |= {View()}  # A language-model head has no layer.
    others = part.predictions.filter(pc.field("analysis") != GENERAL)
    tables = [matching(others, **view._asdict()) for view in sorted(views, key=str)]
    for task, view in chosen.items():
        if view not in views:
            tables.append(matching(others, **view._asdict(), test=task))
    tables.append(matching(part.predictions, analysis=GENERAL))
    kept = [main, {"analysis": GENERAL}, {"analysis": GENERAL_WORDS}]
    for task, layer in about.get(LOCALIZATION, {}).get("layers", {}).items():
        kept.append({"analysis": LOCALIZATION, "train": task, "layer": layer})
        tables.append(matching(part.predictions, **kept[-1], test=task))
    probes = [p for p in part.probes if any(fields.items() <= p.about.items() for fields in kept)]
    return replace(part, predictions=joined_predictions(tables), probes=probes)


def _specs(study: Study, views: Sequence[View]) -> list[ProbeSpec]:
    model = study.model
    return [
        ProbeSpec(model.name, *view, study.probe, seed, partial(_read, model.vectors.reader(view)))
        for view in views
        for seed in study.seeds
    ]


def _read(reader: Callable[[Any], np.ndarray], pairs: Pairs) -> np.ndarray:
    return reader(pairs.sentences)
