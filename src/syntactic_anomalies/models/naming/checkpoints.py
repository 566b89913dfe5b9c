"""The checkpoints of a training run: a Trainer's output folder, or a Hub model's revisions."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import repeat
from os import fspath
from pathlib import Path
from typing import Any

from syntactic_anomalies.core.arguments import as_list, is_path
from syntactic_anomalies.core.errors import InputError, Note, first_line
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.hashing import digest, file_digest
from syntactic_anomalies.core.hub_client import MODEL_CONFIGS, explaining_hub_failures
from syntactic_anomalies.models.naming.files import (
    CHECKPOINT_FOLDER,
    model_file,
    revision_of,
    tokenizer_files,
)
from syntactic_anomalies.models.naming.reference import ModelRef, split_spec

Checkpoints = PathLike | Iterable[PathLike] | Mapping[str, PathLike]
Losses = dict[str, str]
"""The training loss at each logged step. Both are text, so that NaN equals itself."""

_STATE = "trainer_state.json"
_MODEL_FILE = re.compile(r".*\.safetensors|.*model.*\.bin|(.*config|.*index|modules)\.json")
_STEP = re.compile(r"(?:step|checkpoint|ckpt)s?[-_]?(\d+)([km](?![a-z]))?", re.IGNORECASE)
_SCALES = {"k": 1000, "m": 1000_000}


@dataclass(frozen=True)
class Checkpoint:
    ref: ModelRef
    series: str
    """What results call the training run."""
    step: int
    option: str
    """The value of `--checkpoints` that gave it."""

    def fingerprint(self, bases: dict[Path, str]) -> str | None:
        """Changes with the model, and needs no download or load. None if it has been deleted.

        `bases` keeps the hashes of adapters' base models, which checkpoints share.
        """
        folder = Path(self.ref.source)
        return self.ref.commit or (_folder_hash(folder, bases) if _holds_a_model(folder) else None)

    def losses(self) -> Losses:
        """They tell one training run from another."""
        path = Path(self.ref.source, _STATE)
        if self.ref.commit or not path.is_file():
            return {}
        try:
            logged = json.loads(path.read_bytes()).get("log_history", [])
        except (OSError, ValueError) as error:
            raise InputError(f"{path} is damaged: {first_line(error)}. Delete it.") from error
        return {str(entry["step"]): str(entry["loss"]) for entry in logged if "loss" in entry}


def find_checkpoints(options: Checkpoints | None, note: Note) -> list[Checkpoint]:
    """By series, and then by step."""
    named = options.items() if isinstance(options, Mapping) else zip(repeat(None), as_list(options))
    found: dict[str, Checkpoint] = {}
    for name, option in named:
        if not is_path(option):
            raise InputError("checkpoints= takes a Trainer's output folder, or NAME@PATTERN.")
        label, source, pattern = split_spec(option := fspath(option))
        if name is not None:
            label, option = str(name), f"{name}={option}"
        series = label or str(Path(source))
        refs = (
            _on_hub(source, pattern, series, note) if pattern else _in_folder(source, series, note)
        )
        for step, ref in refs:
            checkpoint = Checkpoint(ref, series, step, option)
            if found.setdefault(ref.name, checkpoint).ref != ref:
                raise InputError(
                    f"Two training runs are called {series!r}. Give each its own LABEL=."
                )
    order = list(dict.fromkeys(each.series for each in found.values()))
    return sorted(found.values(), key=lambda each: (order.index(each.series), each.step))


def _in_folder(source: str, series: str, note: Note) -> Iterator[tuple[int, ModelRef]]:
    folder = Path(source)
    if not folder.is_dir():
        raise InputError(
            f"{source} is no folder. --checkpoints takes a Trainer's output folder, or a pattern "
            "over the revisions of a Hub model, as in 'EleutherAI/pythia-70m@step*'."
        )
    steps = {}
    for path in sorted(filter(Path.is_dir, folder.iterdir())):
        named = CHECKPOINT_FOLDER.fullmatch(path.name)
        if named and _holds_a_model(path):
            steps[path] = int(named[1])
        elif named or _holds_a_model(path):
            note(f"Left out {path}, which {'holds no model' if named else 'is named for no step'}.")
    if not steps:
        remedy = "Name the Trainer's output_dir."
        if CHECKPOINT_FOLDER.fullmatch(folder.name):
            remedy = f"It is one checkpoint itself, so name {folder.parent}."
        raise InputError(f"{folder} has no model in a folder named like checkpoint-500. {remedy}")
    newest = max(steps, key=steps.__getitem__)
    # A Trainer writes its state after the weights.
    if not (newest / _STATE).exists() and any((path / _STATE).exists() for path in steps):
        note(f"Left out {newest}, which has no {_STATE} and so may be only partly written.")
        del steps[newest]
    return ((step, ModelRef(f"{series}/{path.name}", str(path))) for path, step in steps.items())


def _on_hub(repo_id: str, pattern: str, series: str, note: Note) -> Iterator[tuple[int, ModelRef]]:
    from huggingface_hub import HfApi

    with explaining_hub_failures("revisions of", repo_id):
        refs = HfApi().list_repo_refs(repo_id)
    commits = {ref.name: ref.target_commit for ref in (*refs.tags, *refs.branches)}
    steps = {name: _step_in(name) for name in sorted(commits) if fnmatchcase(name, pattern)}
    if unnumbered := [name for name, step in steps.items() if step is None]:
        note(f"Left out the revisions of {repo_id} that name no step: {_some(unnumbered)}.")
    if len(unnumbered) == len(steps):
        raise InputError(
            f"No revision of {repo_id} matches {pattern!r} and names a step. It has: "
            f"{_some(sorted(commits))}."
        )
    return (
        (step, ModelRef(f"{series}@{name}", repo_id, revision=name, commit=commits[name]))
        for name, step in steps.items()
        if step is not None
    )


def _step_in(revision: str) -> int | None:
    """The number after "step", as in stage1-step2000-tokens9B, or else the only number."""
    if named := _STEP.search(revision):
        return int(named[1]) * _SCALES.get((named[2] or "").lower(), 1)
    only = re.fullmatch(r"\D*(\d+)([km]?)", revision.lower())
    return int(only[1]) * _SCALES.get(only[2], 1) if only else None


def _some(names: list[str]) -> str:
    return ", ".join(names[:8]) + f" and {len(names) - 8} more" * (len(names) > 8)


def _holds_a_model(folder: Path) -> bool:
    return any((folder / name).is_file() for name in MODEL_CONFIGS)


def _folder_hash(folder: Path, bases: dict[Path, str]) -> str:
    # Only a sentence-transformers model has parts in folders of its own.
    paths = folder.rglob("*") if (folder / "modules.json").exists() else folder.glob("*")
    parts: list[Any] = []
    with explaining_hub_failures("model", str(folder)):
        own = sorted(p for p in paths if p.is_file() and _MODEL_FILE.fullmatch(p.name))
        for path in dict.fromkeys([*own, *tokenizer_files(folder)]):
            parts += [path.name, file_digest(path)]
    if (folder / "adapter_config.json").exists():
        parts.append(_base_hash(folder, bases))
    return digest(*parts)


def _base_hash(folder: Path, bases: dict[Path, str]) -> str:
    # Imported here because transformers takes seconds to load.
    from syntactic_anomalies.models.loading.adapters import Adapter

    adapter = Adapter.of(ModelRef(str(folder), str(folder)))
    assert adapter is not None
    with adapter.reading_base():
        model_file(adapter.base, "config.json")  # Asks the Hub whether its branch has moved.
    if revision := revision_of(adapter.base):
        return revision
    if (base := Path(adapter.base.source)) not in bases:
        bases[base] = _folder_hash(base, bases)
    return bases[base]
