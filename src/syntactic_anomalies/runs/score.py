"""`score`: saved probes applied to the user's own sentences."""

import os
import re
import warnings
from collections.abc import Collection, Sequence
from itertools import count
from typing import Any

import numpy as np

from syntactic_anomalies.core.arguments import as_list, as_sentences
from syntactic_anomalies.core.errors import InputError, InputWarning, check_choice
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.hub_client import local_folder
from syntactic_anomalies.core.read_options import ReadOptions, takes_read_options
from syntactic_anomalies.corpus import normalize, read_tables, split_sentences
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.encoders.families import load_encoder
from syntactic_anomalies.models.encoders.protocol import POOLINGS, Encoder, EncoderOptions, View
from syntactic_anomalies.models.extraction import open_outputs
from syntactic_anomalies.models.reference import ModelRef, ModelSpec
from syntactic_anomalies.pairs.layout import CONTENT_ONLY
from syntactic_anomalies.probes.saving import load_probe
from syntactic_anomalies.results.findings import judged
from syntactic_anomalies.results.measurements import select
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.series import default_model
from syntactic_anomalies.results.storage import PROBE_RESULTS, read_measurements
from syntactic_anomalies.results.verdicts import is_above
from syntactic_anomalies.runs.checks import check_not_miscomputed
from syntactic_anomalies.runs.encoder_study import REFERENCE_SENTENCE, REFERENCE_WIDTH

# Large enough for another device or number format, and too small for other weights.
_SAME_ENCODER_TOLERANCE = 0.1


@takes_read_options()
def score(
    results: PathLike,
    file: PathLike | Sequence[str],
    *,
    encoder: ModelSpec | None = None,
    tokenizer: Any = None,
    layer: int | None = None,
    column: str | None = None,
    **reading: Any,
) -> list[dict[str, Any]]:
    """For each sentence, its probability of each anomaly, averaged over the run's seeds.

    `file` is a corpus, whose cells are split into sentences, or a list of sentences. A
    corpus's rows end with their `record`: the line of a text file, or the row of a table.
    """
    folder = local_folder(results, "model")
    PROBE_RESULTS.read_manifest(folder)  # Refuses any other kind of folder.
    run = read_measurements(folder)
    manifest = run.manifest
    name, spec = _choose_encoder(manifest, encoder, tokenizer)
    main = View(**manifest["encoders"][name]["main_view"])
    view = main if layer is None else main._replace(layer=layer)
    entries = [
        entry
        for entry in manifest["probes"]
        if entry["encoder"] == name and not entry["train"].endswith(CONTENT_ONLY)
    ]
    if not entries:
        raise InputError(f"{results} holds only content-word probes, which cannot read sentences.")
    if "series" in manifest["encoders"][name] and view != main:
        raise InputError(
            f"Of a checkpoint, only the probes of layer {main.layer} are saved. For another "
            f"layer, run `probe --encoder {manifest['resume'][name]['spec']}`."
        )
    check_choice("layer", str(view.layer), dict.fromkeys(str(entry["layer"]) for entry in entries))
    sentences, places = _sentences(file, column, ReadOptions(**reading))

    loaded = _load(manifest, name, ModelRef.of(spec, tokenizer), layer)
    check_not_miscomputed(manifest, name, loaded)
    with open_outputs(loaded, ProcessGroup.alone(), cache=False) as vectors:
        vectors.ensure([*sentences, REFERENCE_SENTENCE])
        reference = vectors.read(main, [REFERENCE_SENTENCE])[0]
        _check_same_encoder(name, reference, manifest["reference_vectors"][name])
        trained_on = manifest["encoders"][name].get("sha256")
        if trained_on and loaded.details.get("sha256", trained_on) != trained_on:
            _refuse_other_weights(name, insisted=encoder is not None)
        features = vectors.read(view, sentences)

    by_task: dict[str, list[np.ndarray]] = {}
    for entry in entries:
        if (entry["layer"], entry["pooling"]) == view:
            probabilities = load_probe(folder, entry).probabilities(features)
            by_task.setdefault(entry["train"], []).append(probabilities)
    _warn_of_chance(run, name, view, by_task)
    means = {task: np.mean(seeds, axis=0).tolist() for task, seeds in by_task.items()}
    return [
        {"sentence": sentence}
        | {task: values[row] for task, values in means.items()}
        | {key: value for key, value in places[row].items() if key not in means}
        for row, sentence in enumerate(sentences)
    ]


def _warn_of_chance(run: Results, encoder: str, view: View, tasks: Collection[str]) -> None:
    """By the same rule as the run's report."""
    (run,) = judged([run]).runs
    own = {"analysis": "detection", "metric": "accuracy", "encoder": encoder, **view._asdict()}
    at_chance = [
        f"{m['test']} ({m['value']:.1%})"
        for m in select(run.over_seeds, **own)
        if m["test"] in tasks and not is_above(m)
    ]
    if at_chance:
        warnings.warn(
            f"The probes on {encoder} were not clearly above chance on {', '.join(at_chance)}, "
            "so those scores may mean nothing.",
            InputWarning,
            stacklevel=4,
        )


def _choose_encoder(
    manifest: dict[str, Any], given: ModelSpec | None, tokenizer: Any
) -> tuple[str, ModelSpec]:
    """The encoder's name in the run, and what to load for it."""
    about = manifest["encoders"]
    specs = {name: manifest["resume"][name]["spec"] for name in about}
    if given is None:
        spec = specs[name := default_model(about)]
        if about[name]["fingerprint"] is None or ModelRef.of(spec).is_function:
            raise InputError(
                f"These probes read the Python function or object {spec!r}, and a results folder "
                "is not trusted to run code. If you trust it, pass it yourself with --encoder."
            )
        return name, _at_its_commit(spec, about[name])
    ref = ModelRef.of(given, tokenizer)
    wanted = ref.text
    if ref.name != wanted and ref.name in specs:  # LABEL=NAME says where that encoder is now.
        return ref.name, given
    if len(alike := [name for name, spec in specs.items() if spec == wanted]) > 1:
        return _nearest(manifest, alike, ref), given
    for name, spec in specs.items():
        if wanted == spec:
            return name, _at_its_commit(spec, about[name]) if ref.revision else given
        if wanted == name and callable(given):
            return name, given
        if wanted == name and not ModelRef.of(spec).is_function:
            if about[name]["fingerprint"] is None:
                raise InputError(f"{name} was a Python object. Pass that object as encoder=.")
            return name, _at_its_commit(spec, about[name])
    if len(specs) > 1:
        check_choice("encoder", wanted, specs.values())
    return next(iter(specs)), given  # The same model in another place, which is checked later.


def _at_its_commit(spec: str, about: dict[str, Any]) -> str:
    """The branch that the run named may have moved since."""
    ref = ModelRef.of(spec)
    commit = ref.revision and re.fullmatch("[0-9a-f]{40}", about.get("revision") or "")
    return f"{ref.source}@{commit[0]}" if commit else spec


def _nearest(manifest: dict[str, Any], names: Sequence[str], ref: ModelRef) -> str:
    """Objects of one class, and lambdas, go by one name. Their vectors tell them apart."""
    (vectors,) = _load(manifest, names[0], ref, None).extract([REFERENCE_SENTENCE])
    vector = vectors[0, :REFERENCE_WIDTH]
    saved = {name: manifest["reference_vectors"][name] for name in names}
    distances = {n: np.linalg.norm(vector - v) for n, v in saved.items() if len(v) == len(vector)}
    nearest = [name for name in distances if distances[name] == min(distances.values())]
    if len(nearest) > 1:
        raise InputError(
            f"Cannot tell whether this {ref.text} is {' or '.join(nearest)}. "
            "Probe each in a run of its own."
        )
    return (nearest or names)[0]


def _load(manifest: dict[str, Any], name: str, ref: ModelRef, layer: int | None) -> Encoder:
    """The encoder as the run had it, giving its main view and `layer`."""
    about, device = manifest["encoders"][name], ProcessGroup.alone().device
    main = View(**about["main_view"])
    # A model that the caller loaded ran in its own dtype, whatever the run's was.
    options = EncoderOptions(device, about.get("dtype", manifest["settings"]["dtype"]))
    if main.layer is not None and main.pooling in POOLINGS:
        layers = [main.layer, main.layer if layer is None else layer]
        options = EncoderOptions(device, options.dtype, layers, as_list(main.pooling))
    return load_encoder(ref, options)


def _check_same_encoder(name: str, vector: np.ndarray, saved: list[float]) -> None:
    start = vector[:REFERENCE_WIDTH]
    if len(start) != len(saved) or (
        np.linalg.norm(start - saved) > _SAME_ENCODER_TOLERANCE * np.linalg.norm(saved)
    ):
        raise InputError(
            f"{name} no longer gives the vectors that these probes were trained on. Its weights "
            "have probably changed. Point --encoder at the original, or run `probe` again."
        )


def _refuse_other_weights(name: str, *, insisted: bool) -> None:
    fault = f"The weights of {name} are not the ones that these probes were trained on."
    if not insisted:
        raise InputError(f"{fault} Run `probe` again, or name it with --encoder to go on anyway.")
    warnings.warn(fault, InputWarning, stacklevel=3)


def _sentences(
    file: PathLike | Sequence[str], column: str | None, options: ReadOptions
) -> tuple[list[str], list[dict[str, Any]]]:
    """The sentences, and for those of a file, the record that each came from."""
    if not isinstance(file, str | os.PathLike):
        sentences = [normalize(sentence) for sentence in as_sentences(file)]
        if "" in sentences:
            raise InputError(f"Sentence {sentences.index('') + 1} is empty.")
        places: list[dict[str, Any]] = [{}] * len(sentences)
    else:
        tables, sentences, places = read_tables(file, options), [], []
        for table in tables:
            cells = table.texts(table.text_columns(as_list(column))[0])
            source = {"file": table.origin} if len(tables) > 1 else {}
            for record, cell in zip(table.records or count(1), cells, strict=False):
                found = split_sentences(cell, lower_case=options.lower_case)
                sentences += found
                places += [source | {"record": record}] * len(found)
    if not sentences:
        raise InputError("There are no sentences to score. If it is a table, check --column.")
    return sentences, places
