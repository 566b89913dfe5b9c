"""Saying which of the options that were given do not apply to an encoder."""

from syntactic_anomalies.models.encoders.protocol import Encoder, EncoderOptions
from syntactic_anomalies.models.reference import ModelRef


def unused_options(ref: ModelRef, encoder: Encoder, options: EncoderOptions) -> list[str]:
    """A note for each. A transformer, the only encoder with layers, uses them all."""
    view, notes = encoder.outputs[0], []
    if view.layer is not None:
        return []
    if options.layers != "last":
        notes.append(f"--layers does not apply to {ref.name}, which has no layers to choose from.")
    if set(options.poolings) - {view.pooling}:
        own = "takes the mean" if view.pooling == "mean" else "does its own pooling"
        notes.append(f"--pooling does not apply to {ref.name}, which {own}.")
    if options.dtype != "auto" and (ref.is_function or options.dtype != "float32"):
        own = "sets its own precision" if ref.is_function else "always runs in float32"
        # It still sets the precision of the probes.
        notes.append(f"--dtype does not apply to the vectors of {ref.name}, which {own}.")
    return notes
