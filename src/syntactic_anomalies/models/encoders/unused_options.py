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
    if ref.is_function and options.dtype != "auto":
        notes.append(f"--dtype does not apply to {ref.name}, which sets its own precision.")
    elif options.dtype not in ("auto", "float32"):
        notes.append(f"--dtype does not apply to {ref.name}, which always runs in float32.")
    return notes
