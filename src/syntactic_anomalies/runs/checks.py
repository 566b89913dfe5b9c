"""Finding a bad encoder name or a small disk before the work starts, and not hours into it."""

from collections.abc import Callable, Sequence

import torch

from syntactic_anomalies.analyses.analysis import Need
from syntactic_anomalies.analyses.study import Study
from syntactic_anomalies.anomalies.parser import load_parser
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.models.cache import check_disk
from syntactic_anomalies.models.compute.batching import plan_batches
from syntactic_anomalies.models.encoders.families import load_encoder
from syntactic_anomalies.models.encoders.protocol import Encoder, EncoderOptions
from syntactic_anomalies.models.extraction import open_outputs
from syntactic_anomalies.models.reference import ModelRef
from syntactic_anomalies.runs.encoder_study import TRAINED
from syntactic_anomalies.runs.plan import Plan

_SAMPLE_SENTENCES = 24


def check_encoders(
    study: Study,
    plan: Plan,
    refs: Sequence[ModelRef],
    options: EncoderOptions,
    is_finished: Callable[[str, str], bool],
) -> tuple[dict[str, str], dict[str, Encoder]]:
    """Returns each encoder's identity, and the first encoder if it has work to do."""
    if Need.PARSER in plan.uses:
        load_parser()
    sentences = plan.sentences(study.data, TRAINED)
    identities, loaded, needed = {}, {}, 0
    for ref in reversed(refs):
        loaded = {ref.name: (encoder := load_encoder(ref, options))}
        identities[ref.name] = study.processes.gather(_identity(encoder, sentences))[0]
        if is_finished(ref.name, identities[ref.name]):
            loaded = {}
            continue
        with open_outputs(encoder, study.processes) as vectors:
            needed += vectors.bytes_needed(sentences)
    if Need.UNTRAINED_VECTORS in plan.uses:
        # Random weights take as much again, or two layers' worth where all layers are probed.
        needed = round(needed * (1.2 if options.layers == "all" else 2))
    check_disk(needed)
    return identities, loaded


def _identity(encoder: Encoder, sentences: Sequence[str]) -> str:
    """The fingerprint, or for an encoder without one, a hash of a sample of its vectors."""
    if encoder.fingerprint:
        return encoder.fingerprint
    sample = sorted(set(sentences), key=digest)[:_SAMPLE_SENTENCES]
    batches = plan_batches(encoder.lengths(sample), torch.device("cpu"))
    vectors = (rows for batch in batches for rows in encoder.extract([sample[i] for i in batch]))
    return digest(*(rows.tobytes().hex() for rows in vectors))
