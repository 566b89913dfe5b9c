"""A series that the user lists: each model with its step, in Python, inline or in a table."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from numbers import Real
from os import fspath
from os.path import lexists
from pathlib import Path
from typing import Any

from syntactic_anomalies.core.arguments import is_path
from syntactic_anomalies.core.errors import BrokenModel, InputError
from syntactic_anomalies.core.hub_client import HUB_ID, MODEL_CONFIGS
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.models.naming.files import (
    STEP_NUMBER,
    holds_a_model,
    revision_of,
)
from syntactic_anomalies.models.naming.reference import ModelRef

_UNLABELLED = "checkpoints"
_NO_OPTIONS = "No option applies to a table of checkpoints, so change the file."
_INLINE = re.compile(rf"(?:(.+?)=)??{STEP_NUMBER}:(.+)", re.I)
_SCALES = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9, "t": 10**12}


def step_number(digits: str, scale: str | None) -> int:
    """From the groups of `STEP_NUMBER`."""
    return int(Decimal(re.sub("[_,]", "", digits)) * _SCALES[(scale or "").lower()])


def listed_name(series: str | None, step: int) -> str:
    return f"{series}@step{step}"


def is_listed_folder(ref: ModelRef) -> bool:
    """Whether it is a local checkpoint that the user named, and no folder's listing gave."""
    return not ref.commit and ref.name == listed_name(ref.series, ref.step)


def inline_checkpoint(option: str, label: str | None) -> ModelRef | None:
    """None unless the option is STEP:MODEL, with or without LABEL= in front."""
    if lexists(option) or not (parts := _INLINE.fullmatch(option)):
        return None
    return listed_checkpoint(label or parts[1], step_number(parts[2], parts[3]), parts[4])


def listed_checkpoint(label: str | None, step: Any, model: Any) -> ModelRef:
    series, step = label or _UNLABELLED, _as_step(step, "checkpoints=")
    if not is_path(model):
        raise InputError(
            f"Step {step} of {series} must be a folder or a Hub id, and not a "
            f"{type(model).__name__}. Save a loaded model with `save_pretrained`."
        )
    named = ModelRef.of(model)
    if named.name != named.text:
        raise InputError(f"A label names a whole series, as in {named.name}={step}:{named.text}.")
    ref = replace(named, name=listed_name(series, step), series=series, step=step)
    return _located(replace(ref, listed_by=f"{series}={step}:{named.text}"))


def checkpoints_in_table(file: Path, label: str | None) -> Iterator[ModelRef]:
    """Its columns are step and model, and series if it lists several."""
    from syntactic_anomalies.corpus import read_tables

    (table,) = read_tables(fspath(file), caveat=_NO_OPTIONS)
    advice = "A table of checkpoints has the columns step and model, and perhaps series."
    steps, models = (table.values(table.require(n, otherwise=advice)) for n in ("step", "model"))
    own = table.values(header) if (header := table.find("series")) else None
    for row, (step, model) in enumerate(zip(steps, models, strict=True)):
        place = f"Row {row + 1} of {file}"
        name = label or table.name
        if own:
            name = _text_in(own[row], place, "series")
            name = f"{label}-{name}" if label else name
        source = _beside(file, _text_in(model, place, "model"), place)
        yield listed_checkpoint(name, _as_step(step, place), source)


def _as_step(step: Any, place: str) -> int:
    if isinstance(step, str) and (parts := re.fullmatch(STEP_NUMBER, step.strip(), re.I)):
        return step_number(*parts.groups())
    # pandas and spreadsheets write 20000.0 or 2E+04. 20.000 could be twenty or twenty thousand.
    if isinstance(step, str) and re.fullmatch(r"\d+\.0|\d(\.\d+)?e\+?\d+", step.strip(), re.I):
        step = float(step)
    if isinstance(step, Real) and not isinstance(step, bool):
        number = float(step)
        if number >= 0 and number.is_integer():
            return int(number)
    raise InputError(f"{place} has {step!r:.40} for a step. Give a count, as in 0, 20000 or 20k.")


def _text_in(cell: Any, place: str, column: str) -> str:
    if not (text := "" if cell is None else str(cell).strip()):
        raise InputError(f"{place} names no {column}.")
    return text


def _beside(file: Path, model: str, place: str) -> str:
    """A relative path may start in the working folder or in the table's, but not in both."""
    here, there = Path(model), file.parent / model
    if here.is_dir() and there.is_dir() and not here.samefile(there):
        raise InputError(f"{place} could mean {here} or {there}. Write the whole path.")
    return fspath(there) if there.is_dir() and not here.is_dir() else model


def _located(ref: ModelRef) -> ModelRef:
    """A Hub model is held to its commit. One that is nowhere has no weights, and so is a gap."""
    folder = Path(ref.source)
    if holds_a_model(folder):
        return ref
    cause = "It is no folder with a model."
    is_local = folder.exists() or ("/" in ref.source and folder.parent.is_dir())
    if re.fullmatch(rf"{HUB_ID}|\w[\w.-]*", ref.source) and not folder.exists():
        try:
            if any(ref.file(name) for name in MODEL_CONFIGS):
                return replace(ref, commit=revision_of(ref))
        except BrokenModel as error:
            cause = str(error)
        except InputError:
            if not is_local:  # A folder that was deleted needs no Hub.
                raise
    remark(f"{ref.text}, step {ref.step:,} of {ref.series}, was not found. {cause}")
    return ref
