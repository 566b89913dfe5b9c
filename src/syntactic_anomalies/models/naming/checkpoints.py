"""The checkpoints of a training run: a Trainer's folder, a Hub model's revisions, or a list."""

import json
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from itertools import pairwise
from numbers import Number
from os import fspath
from pathlib import Path
from typing import Any, NamedTuple

from syntactic_anomalies.core.arguments import as_list, is_path
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.hub_client import explaining_hub_failures
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.models.naming.files import (
    CHECKPOINT_FOLDER,
    STEP_NUMBER,
    holds_a_model,
)
from syntactic_anomalies.models.naming.reference import ModelRef, split_spec
from syntactic_anomalies.models.naming.steps import (
    checkpoints_in_table,
    inline_checkpoint,
    listed_checkpoint,
    step_number,
)

Steps = Mapping[int, PathLike] | Iterable[tuple[int, PathLike]]
"""The models of one series, each with its step."""
Checkpoints = PathLike | Iterable[PathLike] | Steps | Mapping[str, PathLike | Steps]
Losses = dict[str, str]
"""The training loss at each logged step. Both are text, so that NaN equals itself."""

_STATE = "trainer_state.json"
_STEP = re.compile(rf"(.*?)(?:step|checkpoint|ckpt|chck)s?[-_=]?{STEP_NUMBER}(?!\.?\d).*", re.I)
_ONLY_NUMBER = re.compile(rf"(\D*){STEP_NUMBER}", re.I)


def find_checkpoints(options: Checkpoints | None) -> list[ModelRef]:
    """By series, and then by step."""
    found: dict[str, ModelRef] = {}
    for ref in _named_by(options, None):
        first = found.setdefault(ref.name, ref)
        if (first.source, first.revision) == (ref.source, ref.revision):
            continue
        raise InputError(
            f"Two training runs are called {ref.series!r}: {first.text} and {ref.text} are both "
            f"its step {ref.step:,}. Give each its own LABEL=."
        )
    order = list(dict.fromkeys(each.series for each in found.values()))
    return sorted(found.values(), key=lambda each: (order.index(each.series), each.step))


def _named_by(options: Any, label: str | None) -> Iterator[ModelRef]:
    if isinstance(options, Mapping):
        for key, value in options.items():
            if label is not None or _is_step_of(key, value):
                yield listed_checkpoint(label, key, value)
            else:
                yield from _named_by(value, str(key))
        return
    for option in as_list(options):
        if is_path(option):
            yield from _named_in(fspath(option), label)
        elif isinstance(option, tuple | list) and len(option) == 2:
            yield listed_checkpoint(label, *option)
        else:
            raise InputError(
                "checkpoints= takes a Trainer's output folder, NAME@PATTERN, a table's path, a "
                "dict from steps to models, or a list of (step, model) pairs."
            )


def _is_step_of(key: Any, value: Any) -> bool:
    """A number may also be the label of a whole series, as a seed is."""
    if not isinstance(key, Number) or isinstance(value, Mapping | list | tuple):
        return False
    if not is_path(value):
        return True
    folder = Path(value)
    if folder.is_dir():
        return not any(CHECKPOINT_FOLDER.fullmatch(path.name) for path in folder.iterdir()) or (
            holds_a_model(folder)
        )
    return not set(fspath(value).partition("@")[2]) & set("*?[")


def _named_in(option: str, name: str | None) -> list[ModelRef]:
    """One value of `--checkpoints`. `name` is its key in a mapping."""
    if inline := inline_checkpoint(option, name):
        return [inline]
    label, source, pattern = split_spec(option)
    if name is not None:
        label, option = name, f"{name}={option}"
    series = label or (source if pattern else Path(source).as_posix())
    if not pattern and Path(source).is_file():
        refs = list(checkpoints_in_table(Path(source), label))
    else:
        refs = _on_hub(source, pattern, series) if pattern else _in_folder(source, series)
    return [replace(ref, listed_by=option) for ref in refs]


class TrainingLog(NamedTuple):
    """What a checkpoint's trainer_state.json has logged. It tells one training run from another."""

    step: int
    losses: Losses

    @classmethod
    def of(cls, folder: Path, step: int) -> "TrainingLog":
        """Without a state that can be read, it reaches no step, and so denies nothing."""
        try:
            logged = json.loads((folder / _STATE).read_bytes())["log_history"]
        except (OSError, ValueError, KeyError):
            return cls(-1, {})
        return cls(step, {str(e["step"]): str(e["loss"]) for e in logged if "loss" in e})

    def denies(self, losses: Losses) -> bool:
        """Whether its run logged another loss at one of these steps, or passed it without any."""
        known = (step for step in losses if step in self.losses or int(step) < self.step)
        return any(self.losses.get(step) != losses[step] for step in known)

    def contradicts(self, other: "TrainingLog") -> bool:
        return self.denies(other.losses) or other.denies(self.losses)


def _in_folder(source: str, series: str) -> list[ModelRef]:
    folder = Path(source)
    if not folder.is_dir():
        raise InputError(
            f"{source} is no folder. --checkpoints takes a Trainer's output folder, a pattern "
            "over the revisions of a Hub model, as in 'EleutherAI/pythia-70m@step*', STEP:MODEL, "
            "or a table with the columns step and model."
        )
    steps = {}
    for path in sorted(filter(Path.is_dir, folder.iterdir())):
        named = CHECKPOINT_FOLDER.fullmatch(path.name)
        if named and holds_a_model(path):
            steps[path] = step_number(*named.groups())
        elif named or holds_a_model(path):
            remark(
                f"Left out {path}, which {'holds no model' if named else 'is named for no step'}."
            )
    if not steps:
        remedy = "Name the Trainer's output_dir."
        if CHECKPOINT_FOLDER.fullmatch(folder.name):
            remedy = f"It is one checkpoint itself, so name {folder.parent}."
        elif holds_a_model(folder):
            remedy = f"It is one model itself, so give its step, as in --checkpoints 500:{folder}."
        raise InputError(f"{folder} has no model in a folder named like checkpoint-500. {remedy}")
    newest = max(steps, key=steps.__getitem__)
    # A Trainer writes its state after the weights.
    if not (newest / _STATE).exists() and any((path / _STATE).exists() for path in steps):
        remark(f"Left out {newest}, which has no {_STATE} and so may be only partly written.")
        del steps[newest]
    return [
        ModelRef(f"{series}/{path.name}", str(path), series=series, step=steps[path])
        for path in _of_the_latest_run(steps)
    ]


def _of_the_latest_run(steps: dict[Path, int]) -> list[Path]:
    """Training anew into a folder leaves the old checkpoints that it has not overwritten."""
    logs = {folder: TrainingLog.of(folder, step) for folder, step in steps.items()}
    furthest = max(logs.values(), key=lambda log: log.step)
    odd = next((folder for folder, log in logs.items() if log.contradicts(furthest)), None)
    if odd is None:
        return list(steps)
    written = {f: (f / _STATE).stat().st_mtime_ns for f, log in logs.items() if log.step >= 0}
    latest = max(written, key=written.__getitem__)
    others = [folder for folder in steps if logs[folder].contradicts(logs[latest])]
    kept = [folder for folder in steps if folder not in others]
    # All that only the latest run can have written must be newer than all of the others.
    own = [folder for folder in kept if any(logs[folder].contradicts(logs[o]) for o in others)]
    if not others or min(map(written.__getitem__, own)) <= max(map(written.__getitem__, others)):
        raise InputError(
            f"{odd.parent} holds checkpoints of several training runs, as the losses in "
            f"{odd.name} show, and their dates do not show which is the latest. Move all but "
            "one run's checkpoints out of that folder."
        )
    remark(
        f"Left out {_some([str(folder) for folder in others])}, from an earlier training run: "
        f"{latest.name} was written later, and logged other losses."
    )
    return kept


def _on_hub(repo_id: str, pattern: str, series: str) -> list[ModelRef]:
    from huggingface_hub import HfApi

    with explaining_hub_failures("revisions of", repo_id):
        refs = HfApi().list_repo_refs(repo_id)
    commits = {ref.name: ref.target_commit for ref in (*refs.tags, *refs.branches)}
    steps = {name: _step_in(name) for name in sorted(commits) if fnmatchcase(name, pattern)}
    if unnumbered := [name for name, step in steps.items() if step is None]:
        remark(f"Left out the revisions of {repo_id} that name no step: {_some(unnumbered)}.")
    if len(unnumbered) == len(steps):
        raise InputError(
            f"No revision of {repo_id} matches {pattern!r} and names a step. It has: "
            f"{_some(sorted(commits))}."
        )
    _check_one_count(repo_id, {name: step for name, step in steps.items() if step is not None})
    checkpoint = partial(ModelRef, source=repo_id, series=series)
    return [
        checkpoint(f"{series}@{name}", revision=name, commit=commits[name], step=step)
        for name, step in steps.items()
        if step is not None
    ]


def _step_in(revision: str) -> int | None:
    """The number after "step", as in stage1-step2000-tokens9B, or else the only number."""
    named = _parts_of(revision)
    return step_number(named[2], named[3]) if named else None


def _parts_of(revision: str) -> re.Match[str] | None:
    """Its groups are what stands before the step, the number, and the number's scale."""
    return _STEP.fullmatch(revision) or _ONLY_NUMBER.fullmatch(revision)


def _check_one_count(repo_id: str, steps: dict[str, int]) -> None:
    """A later stage of training may count its steps from 0 again, and so be drawn first."""
    starts = {
        name: named[1]
        for name in sorted(steps, key=steps.__getitem__)
        if (named := _parts_of(name))
    }
    for (name, start), (later, following) in pairwise(starts.items()):
        words, numbers = zip(*map(_words_and_numbers, (start, following)), strict=True)
        if words[0] != words[1] or numbers[0] > numbers[1]:
            stems = sorted([start or name[:4], following or later[:4]])
            options = " ".join(
                "--checkpoints " + shlex.quote(f"{stem.strip('-_')}={repo_id}@{stem}*")
                for stem in stems
            )
            raise InputError(
                f"The revisions {name} and {later} of {repo_id} do not count the same steps, so "
                f"their order is not known. Give each stage a curve of its own, as in {options}."
            )


def _words_and_numbers(text: str) -> tuple[list[str], list[int]]:
    return re.findall(r"[a-z]+", text.lower()), list(map(int, re.findall(r"\d+", text)))


def _some(names: list[str]) -> str:
    listed = ", ".join(names[:8])
    return f"{listed} and {len(names) - 8} more" if len(names) > 8 else listed
