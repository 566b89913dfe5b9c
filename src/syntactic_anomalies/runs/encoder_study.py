"""The analyses of one encoder: encoding, choosing layers, and gathering what they found."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np

from syntactic_anomalies.analyses.analysis import Need
from syntactic_anomalies.analyses.study import (
    FittedProbe,
    LanguageModel,
    ProbeSpec,
    Study,
    saved_probe,
)
from syntactic_anomalies.analyses.word_probes import word_layers, word_probe_needs
from syntactic_anomalies.models.cache.disk import check_disk
from syntactic_anomalies.models.cache.outputs import StoredOutputs, open_outputs
from syntactic_anomalies.models.encoders.families import is_neural, load_encoder
from syntactic_anomalies.models.encoders.protocol import (
    Encoder,
    EncoderOptions,
    View,
    token_states_of,
)
from syntactic_anomalies.models.likelihood.log_probs import LogProbs
from syntactic_anomalies.models.likelihood.sentences import choose_methods, load_scorer
from syntactic_anomalies.models.loading.transformer import NoHead
from syntactic_anomalies.models.naming.reference import ModelRef
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.results.results import Results, SavedProbe
from syntactic_anomalies.runs.language_model import language_model_of, load_language_model
from syntactic_anomalies.runs.parts import part_of
from syntactic_anomalies.runs.plan import Plan
from syntactic_anomalies.runs.same_across_processes import check_same_encoder

REFERENCE_SENTENCE = "A man wearing a yellow scarf rides a bike."
"""Its vector is stored, so that `score` can tell whether an encoder has changed."""
REFERENCE_WIDTH = 64
"""How many of that vector's dimensions are stored."""
TRAINED_VECTORS = Need.VECTORS | Need.EVERY_LAYER


def load_with_head(
    ref: ModelRef, options: EncoderOptions, wanted: bool
) -> tuple[Encoder, LogProbs | None]:
    """An encoder, and if `wanted` and it has one, its language-model head on the same weights."""
    # Imported here because transformers takes seconds to load.
    from syntactic_anomalies.models.encoders.transformer import TransformerEncoder
    from syntactic_anomalies.models.loading.loader import without_head
    from syntactic_anomalies.models.loading.pretrained import sentence_transformer_modules

    if wanted and not ref.is_function and not sentence_transformer_modules(ref):
        with suppress(NoHead):
            (method,) = choose_methods([ref], None)
            scorer = load_scorer(ref, method, options.device, options.dtype)
            return TransformerEncoder(without_head(scorer.model), options), scorer
    return load_encoder(ref, options), None


def encode_data(study: Study, plan: Plan, vectors: StoredOutputs[str, View]) -> str:
    """Returns the encoder's fingerprint, or if it has none, a hash of all its vectors."""
    sentences = [*plan.sentences(study.data, TRAINED_VECTORS), REFERENCE_SENTENCE]
    vectors.ensure(sentences)
    fingerprint = vectors.extractor.fingerprint or vectors.content_hash(sentences)
    return study.processes.gather(fingerprint)[0]


def study_encoder(
    study: Study, plan: Plan, vectors: StoredOutputs[str, View], options: EncoderOptions
) -> tuple[list[SavedProbe], list[ProbeSpec]]:
    """Returns the probes to save, and the specs that were studied in depth."""
    encoder = vectors.extractor
    main = max(encoder.outputs, key=lambda view: view.layer or 0)
    every = specs = _specs(study, vectors, encoder.outputs)
    for analysis in plan.needing(Need.EVERY_LAYER):
        analysis.run(study, specs)
    detectors = study.detectors(specs)
    best, views = best_view(detectors), encoder.outputs
    if options.layers == "all":  # Every analysis at every layer would take days.
        views = [view for view in views if view.layer == main.layer or view == best]
    specs = [spec for spec in specs if (spec.layer, spec.pooling) in views]
    for analysis in plan.needing(Need.VECTORS):
        analysis.run(study, specs)
    reference = vectors.read(main, [REFERENCE_SENTENCE])[0]
    about = {
        "fingerprint": encoder.fingerprint,
        "main_view": main._asdict(),
        "best_view": best._asdict(),
    }
    study.details["encoders"] = {encoder.name: encoder.details | about}
    study.details["reference_vectors"] = {encoder.name: reference[:REFERENCE_WIDTH].tolist()}
    _study_words(study, plan, encoder, every)
    saved = [saved_probe(each.key("detection", each.source.name), each.probe) for each in detectors]
    return saved + study.word_probes, specs


def _study_words(study: Study, plan: Plan, encoder: Encoder, specs: Sequence[ProbeSpec]) -> None:
    study.token_states = token_states_of(encoder)
    for analysis in plan.needing(Need.TOKEN_STATES):
        if study.token_states:
            analysis.run(study, specs)
        else:
            study.log.note(
                f"{encoder.name} gives no vector for each word, so it has no word probes."
            )
    study.token_states = None


def study_checkpoint(study: Study, plan: Plan, ref: ModelRef, options: EncoderOptions) -> Results:
    """The model loads once, and its vectors are deleted afterwards."""
    processes, wants_head = study.processes, bool(plan.needing(Need.OWN_HEAD))
    encoder, scorer = load_with_head(ref, options, wants_head)
    sentences = plan.sentences(study.data, TRAINED_VECTORS)
    check_same_encoder(processes, encoder, sentences)
    with open_outputs(encoder, processes, keep=False) as vectors:
        for_words, _ = word_needs(study, plan, encoder)
        check_disk(vectors.bytes_needed(sentences) + for_words, quietly=True)
        encode_data(study, plan, vectors)
        probes, specs = study_encoder(study, plan, vectors, options)
        if scorer:
            study_head(study, plan, language_model_of(scorer, processes, keep=False), specs)
        elif wants_head:
            _note_no_head(study, ref)
        del encoder, scorer, vectors  # The model that follows needs their room on the GPU.
    study_untrained(study, plan, ref, options, specs)
    return part_of(study.log, study.details, probes)


def word_needs(study: Study, plan: Plan, encoder: Encoder) -> tuple[int, int]:
    """The bytes of disk and of memory that this encoder's word probes need, if it gets any."""
    states = token_states_of(encoder)
    if not (states and plan.needing(Need.TOKEN_STATES)):
        return 0, 0
    layers = word_layers(states, [view.layer for view in encoder.outputs])
    return word_probe_needs(study, states, layers)


def load_and_study_head(
    study: Study, plan: Plan, ref: ModelRef, specs: Sequence[ProbeSpec]
) -> None:
    if not plan.needing(Need.OWN_HEAD):
        return
    try:
        (method,) = choose_methods([ref], None)
        head = load_language_model(ref, method, study.processes)
    except NoHead as error:
        _note_no_head(study, ref, str(error) if ref.tokenizer else None)
    else:
        study_head(study, plan, head, specs)


def study_head(study: Study, plan: Plan, head: LanguageModel, specs: Sequence[ProbeSpec]) -> None:
    study.language_model = head
    for analysis in plan.needing(Need.OWN_HEAD):
        analysis.run(study, specs)
    study.language_model = None


def _note_no_head(study: Study, ref: ModelRef, cause: str | None = None) -> None:
    cause = cause or "It has no causal or masked language-model head."
    study.log.note(f"There is no preference of {ref.name} to set beside its probes. {cause}")


def study_untrained(
    study: Study, plan: Plan, ref: ModelRef, options: EncoderOptions, trained: Sequence[ProbeSpec]
) -> None:
    analyses = plan.needing(Need.UNTRAINED_VECTORS)
    if not analyses:
        return
    if not is_neural(ref):
        study.log.note(
            f"The random-weights control does not apply to {ref.name}, which has no network "
            "whose weights can be drawn anew."
        )
        return
    views = list(dict.fromkeys(View(spec.layer, spec.pooling) for spec in trained))
    options = replace(options, random_seed=0)
    if options.layers == "all":
        options = replace(options, layers=[view.layer or 0 for view in views])
    with open_outputs(load_encoder(ref, options), study.processes) as vectors:
        vectors.ensure(plan.sentences(study.data, Need.UNTRAINED_VECTORS))
        specs = _specs(study, vectors, views)
        for analysis in analyses:
            analysis.run(study, specs)


def best_view(detectors: Sequence[FittedProbe]) -> View:
    """By validation accuracy, averaged over tasks and seeds."""
    scores: dict[View, list[float]] = {}
    for fitted in detectors:
        view = View(fitted.spec.layer, fitted.spec.pooling)
        scores.setdefault(view, []).append(fitted.probe.tuned["validation_accuracy"])
    return max(scores, key=lambda view: fmean(scores[view]))


def _specs(
    study: Study, vectors: StoredOutputs[str, View], views: Sequence[View]
) -> list[ProbeSpec]:
    name = vectors.extractor.name
    return [
        ProbeSpec(name, *view, study.probe, seed, partial(_read, vectors.reader(view)))
        for view in views
        for seed in study.seeds
    ]


def _read(reader: Callable[[Any], np.ndarray], pairs: Pairs) -> np.ndarray:
    return reader(pairs.sentences)
