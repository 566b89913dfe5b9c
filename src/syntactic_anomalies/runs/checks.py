"""Finding a bad encoder or a small disk before the work starts, and not hours into it."""

import os
from collections.abc import Callable, Sequence

import psutil

from syntactic_anomalies.analyses.analysis import Need
from syntactic_anomalies.analyses.study import Study
from syntactic_anomalies.analyses.word_probes import WORDS_PER_SENTENCE
from syntactic_anomalies.anomalies.parser import load_pipeline
from syntactic_anomalies.core import progress
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.models.cache.disk import check_disk
from syntactic_anomalies.models.cache.outputs import open_outputs
from syntactic_anomalies.models.encoders.families import load_encoder
from syntactic_anomalies.models.encoders.protocol import Encoder, EncoderOptions, token_states_of
from syntactic_anomalies.models.naming.reference import ModelRef
from syntactic_anomalies.runs.encoder_study import TRAINED_VECTORS, word_needs
from syntactic_anomalies.runs.plan import Plan
from syntactic_anomalies.runs.same_across_processes import check_same_encoder

# The tagger, batches in the model, vectors that wait to be written, and the results.
_BUFFERS = 1_500_000_000


def check_encoders(
    study: Study,
    plan: Plan,
    refs: Sequence[ModelRef],
    options: EncoderOptions,
    is_finished: Callable[[str, str], bool],
    *,
    has_no_other_models: bool,
) -> tuple[set[str], dict[str, Encoder]]:
    """Returns the names of the finished encoders, and the first encoder if it has work to do."""
    if Need.PARSER in plan.uses:
        load_pipeline(study.data.pipeline)
    sentences = plan.sentences(study.data, TRAINED_VECTORS)
    finished, loaded, needed = set(), dict[str, Encoder](), 0
    for_words, memory, has_token_states = 0, 0, False
    for ref in reversed(refs):
        loaded = {}  # Frees the GPU of the encoder before.
        loaded[ref.name] = load_encoder(ref, options)
        check_same_encoder(study.processes, loaded[ref.name], sentences)
        has_token_states |= token_states_of(loaded[ref.name]) is not None
        fingerprint = loaded[ref.name].fingerprint
        if fingerprint and is_finished(ref.name, fingerprint):
            finished.add(ref.name)
            loaded = {}
        else:
            # Without a fingerprint, each process of a machine keeps a copy of its own.
            copies = 1 if fingerprint else int(os.environ.get("LOCAL_WORLD_SIZE", "1"))
            needed += copies * _bytes_needed(loaded[ref.name], study, sentences)
            disk, fitting = word_needs(study, plan, loaded[ref.name])
            for_words += copies * disk
            if fitting:
                memory = max(memory, psutil.Process().memory_info().rss + fitting + _BUFFERS)
    if Need.TOKEN_STATES in plan.uses and has_no_other_models and not has_token_states:
        raise InputError(
            f"Word probes need a vector for each word, and {refs[0].name} gives one for the whole "
            "sentence. Name a transformer, such as google-bert/bert-base-cased."
        )
    if Need.UNTRAINED_VECTORS in plan.uses:
        # Random weights take as much again, or two layers' worth where all layers are probed.
        needed = round(needed * (1.2 if options.layers == "all" else 2))
    check_disk(needed + for_words)
    if memory:
        progress.tell(
            f"Word probes store {WORDS_PER_SENTENCE} words of each sentence that they are fitted "
            f"on, which needs {for_words / 1e9:.2f} GB of disk. The run should take about "
            f"{memory / 1e9:.1f} GB of memory."
        )
    return finished, loaded


def _bytes_needed(encoder: Encoder, study: Study, sentences: list[str]) -> int:
    with open_outputs(encoder, study.processes) as vectors:
        return vectors.bytes_needed(sentences)
