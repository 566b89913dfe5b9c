"""Finding a bad encoder name or a small disk before the work starts, and not hours into it."""

from collections.abc import Callable, Sequence

from syntactic_anomalies.analyses.analysis import Need
from syntactic_anomalies.analyses.study import Study
from syntactic_anomalies.anomalies.parser import load_parser
from syntactic_anomalies.models.cache import check_disk
from syntactic_anomalies.models.encoders.families import load_encoder
from syntactic_anomalies.models.encoders.protocol import Encoder, EncoderOptions
from syntactic_anomalies.models.extraction import open_outputs
from syntactic_anomalies.models.reference import ModelRef
from syntactic_anomalies.runs.encoder_study import TRAINED
from syntactic_anomalies.runs.plan import Plan


def check_encoders(
    study: Study,
    plan: Plan,
    refs: Sequence[ModelRef],
    options: EncoderOptions,
    is_finished: Callable[[str, str], bool],
) -> tuple[set[str], dict[str, Encoder]]:
    """Returns the names of the finished encoders, and the first encoder if it has work to do."""
    if Need.PARSER in plan.uses:
        load_parser()
    sentences = plan.sentences(study.data, TRAINED)
    finished, loaded, needed = set(), {}, 0
    for ref in reversed(refs):
        loaded = {ref.name: (encoder := load_encoder(ref, options))}
        fingerprint = study.processes.gather(encoder.fingerprint)[0]
        if fingerprint and is_finished(ref.name, fingerprint):
            finished.add(ref.name)
            loaded = {}
            continue
        with open_outputs(encoder, study.processes) as vectors:
            needed += vectors.bytes_needed(sentences)
    if Need.UNTRAINED_VECTORS in plan.uses:
        # Random weights take as much again, or two layers' worth where all layers are probed.
        needed = round(needed * (1.2 if options.layers == "all" else 2))
    check_disk(needed)
    return finished, loaded
