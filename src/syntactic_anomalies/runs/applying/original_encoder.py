"""The encoder that saved probes were trained on: finding it, loading it and checking it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from syntactic_anomalies.core.arguments import is_path
from syntactic_anomalies.core.code import library_versions
from syntactic_anomalies.core.errors import InputError, check_choice
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.encoders.protocol import POOLINGS, Encoder, View
from syntactic_anomalies.models.loaded import LoadedModel
from syntactic_anomalies.models.naming.files import FileHashes
from syntactic_anomalies.models.naming.reference import ModelRef, ModelSpec
from syntactic_anomalies.results.manifest import Manifest
from syntactic_anomalies.runs.probing.stages import REFERENCE_SENTENCE, REFERENCE_WIDTH

# Large enough for another device or number format, and too small for other weights.
_SAME_ENCODER_TOLERANCE = 0.1
_PARTS = {
    "sha256": "weights are not the ones",
    "own_code": "model's own code is not the one",
    "vocabulary": "tokenizer is not the one",
    "token_limit": "token limit is not the one",
    "adapter": "adapter's settings are not the ones",
    "adapter's settings": "adapter's settings are not the ones",
}


@dataclass(frozen=True)
class OriginalEncoder:
    manifest: Manifest
    name: str
    """In the run."""
    _ref: ModelRef
    _is_named: bool

    @classmethod
    def find(
        cls,
        manifest: Manifest,
        default: str,
        given: ModelSpec | None,
        tokenizer: Any,
        trusted: bool,
    ) -> "OriginalEncoder":
        """`given` is what the user passed as the encoder. No model is loaded yet."""
        name, spec = _choose_encoder(manifest, default, given, tokenizer, trusted)
        ref = ModelRef.of(spec, tokenizer, trusted=trusted)
        return cls(
            manifest, name, replace(ref, name=name) if given is None else ref, given is not None
        )

    @property
    def about(self) -> dict[str, Any]:
        return self.manifest["encoders"][self.name]

    @contextmanager
    def loaded(self, views: Sequence[View]) -> Iterator[LoadedModel]:
        """It gives the run's main view, and `views`. A model that has changed is refused."""
        manifest = self.manifest
        with _open(manifest, self.name, self._ref, views) as model:
            check_not_miscomputed(manifest, self.name, model.encoder)
            model.vectors.ensure([REFERENCE_SENTENCE])
            (reference,) = model.vectors.read(View(**self.about["main_view"]), [REFERENCE_SENTENCE])
            _check_reference_vector(self.name, reference, manifest["reference_vectors"][self.name])
            self._check_parts(model)
            yield model

    def _check_parts(self, model: LoadedModel) -> None:
        """One sentence's vector shows only a large change."""
        then, now = dict(self.about), dict(model.encoder.details)
        for about in (then, now):
            adapter = about.get("adapter", {})
            about |= {
                "adapter": adapter.get("options"),
                "adapter's settings": adapter.get("settings"),
            }
        certain, doubtful = (
            ["vocabulary", "token_limit", "prompt", "adapter"],
            ["sha256", "own_code"],
        )
        libraries, stored = library_versions(), self.manifest["packages"]
        # Other versions of these write the same tokenizer and config in other ways.
        if all(stored.get(name) == libraries.get(name) for name in ("transformers", "tokenizers")):
            certain, doubtful = [*certain, "tokenizer"], [*doubtful, "config"]
        elif (
            then.get("revision") and then["revision"] == now.get("revision") and not then["adapter"]
        ):
            doubtful.remove("sha256")  # One commit has one set of weights, whatever they call them.
        if "tokenizer" not in then:  # An earlier release hashed less.
            doubtful.append("adapter's settings")
            if "sha256" in now and now["sha256"] != then.get("sha256") and model.token_states:
                from syntactic_anomalies.models.loading.details import backbone_hash

                now["sha256"] = backbone_hash(model.token_states.model.network, floats_only=True)
        for part in (*certain, *doubtful):
            if None in (then.get(part), now.get(part)) or then[part] == now[part]:
                continue
            fault = (
                f"The {_PARTS.get(part, part + ' is not the one')} that these probes of "
                f"{self.name} were trained with."
            )
            if part in certain:
                raise InputError(f"{fault} Point --encoder at the original, or run `probe` again.")
            if not self._is_named:
                raise InputError(
                    f"{fault} Run `probe` again, or name it with --encoder to go on anyway."
                )
            remark(fault)


def _choose_encoder(
    manifest: Manifest, default: str, given: ModelSpec | None, tokenizer: Any, trusted: bool
) -> tuple[str, ModelSpec]:
    """The encoder's name in the run, and what to load for it."""
    about = manifest["encoders"]
    specs = {name: manifest["resume"][name]["spec"] for name in about}
    if given is None:
        spec = specs[name := default]
        if about[name]["fingerprint"] is None or ModelRef.of(spec).is_function:
            raise InputError(
                f"These probes read the Python function or object {spec!r}, and a results folder "
                "is not trusted to run code. If you trust it, pass it yourself with --encoder."
            )
        is_local = "revision" in about[name] and about[name]["revision"] is None
        if is_local and not Path(spec).exists():
            raise InputError(
                f"These probes read the model in the folder {spec}, which is not there. Say where "
                "it is now, with --encoder."
            )
        return name, at_its_commit(spec, about[name])
    ref = ModelRef.of(given, tokenizer, trusted=trusted)
    wanted = ref.text
    if ref.name != wanted and ref.name in specs:  # LABEL=NAME says where that encoder is now.
        return ref.name, given
    if len(alike := [name for name, spec in specs.items() if spec == wanted]) > 1:
        return _nearest(manifest, alike, ref), given
    for name, spec in specs.items():
        if wanted == spec:
            return name, at_its_commit(spec, about[name]) if ref.revision else given
        if wanted == name and callable(given):
            return name, given
        if wanted == name and not ModelRef.of(spec).is_function:
            if about[name]["fingerprint"] is None:
                raise InputError(f"{name} was a Python object. Pass that object as encoder=.")
            return name, at_its_commit(spec, about[name])
    if len(specs) > 1 and is_path(given) and Path(wanted).is_dir():
        files = FileHashes().of(ref)
        for name, origin in manifest["resume"].items():
            if files and origin["identity"]["model"] == files:
                return name, given
    # A published run knows a file by its name alone. The encoder is checked later.
    published = re.sub(r"[^:,]*[/\\]", "", wanted)
    if names := [name for name, spec in specs.items() if spec == published]:
        return names[0], given
    if len(specs) > 1:
        check_choice("encoder", wanted, specs.values())
    return next(iter(specs)), given  # The same model in another place, which is checked later.


def at_its_commit(spec: str, about: dict[str, Any]) -> str:
    """The branch that the run named may have moved since."""
    ref = ModelRef.of(spec)
    commit = ref.revision and re.fullmatch("[0-9a-f]{40}", about.get("revision") or "")
    return f"{ref.source}@{commit[0]}" if commit else spec


def _nearest(manifest: Manifest, names: Sequence[str], ref: ModelRef) -> str:
    """Objects of one class, and lambdas, go by one name. Their vectors tell them apart."""
    with _open(manifest, names[0], ref, ()) as model:
        (vectors,) = model.encoder.extract([REFERENCE_SENTENCE])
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


def _open(manifest: Manifest, name: str, ref: ModelRef, views: Sequence[View]) -> LoadedModel:
    """The encoder as the run had it, giving its main view and `views`."""
    about, alone = manifest["encoders"][name], ProcessGroup.alone()
    main = View(**about["main_view"])
    # A model that the caller loaded ran in its own dtype, whatever the run's was.
    dtype = about.get("dtype", "auto")
    if main.layer is None or main.pooling not in POOLINGS:
        return LoadedModel(ref, alone, dtype, cache=False)
    layers = [view.layer or 0 for view in (main, *views)]
    poolings = list(dict.fromkeys(str(view.pooling) for view in (main, *views)))
    return LoadedModel(ref, alone, dtype, layers=layers, poolings=poolings, cache=False)


def _check_reference_vector(name: str, vector: np.ndarray, saved: list[float]) -> None:
    start = vector[:REFERENCE_WIDTH]
    if len(start) != len(saved) or (
        np.linalg.norm(start - saved) > _SAME_ENCODER_TOLERANCE * np.linalg.norm(saved)
    ):
        raise InputError(
            f"{name} no longer gives the vectors that these probes were trained on. Its weights "
            "have probably changed. Point --encoder at the original, or run `probe` again."
        )


def check_not_miscomputed(manifest: Manifest, name: str, encoder: Encoder) -> None:
    """Refuse saved probes that an earlier release trained on wrong vectors of this encoder."""
    about, now = manifest["encoders"][name], encoder.details
    if now.get("renumbered_layers") and not about.get("renumbered_layers"):
        fault = "numbered its layers before the last one too low"
    elif now.get("tokenizer_from_file") and not about.get("tokenizer_from_file"):
        fault = "misread its tokenizer, and so gave it other tokens than its tokenizer.json does"
    elif (
        now.get("fast_kernels") is False
        and manifest["device"] == "cpu"
        and about["fingerprint"] not in (None, encoder.fingerprint)
        and "fast_kernels" not in about
    ):
        fault = "ran it with fast kernels that do not give its vectors"
    else:
        return
    raise InputError(f"These probes of {name} come from a release that {fault}. Run `probe` again.")
