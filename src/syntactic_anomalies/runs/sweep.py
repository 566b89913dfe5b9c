"""Running on each checkpoint in turn, and passing over those that are finished."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from syntactic_anomalies.core import progress
from syntactic_anomalies.core.errors import InputError, Note
from syntactic_anomalies.models.cache.sharing import shared_scratch
from syntactic_anomalies.models.compute.devices import free_memory
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.encoders.protocol import View
from syntactic_anomalies.models.naming.checkpoints import Checkpoint, Losses
from syntactic_anomalies.models.naming.reference import ModelRef
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import (
    LOCALIZATION,
    joined_predictions,
    matching,
    studied_views,
)
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.series import model_listing
from syntactic_anomalies.runs.output import RunOutput
from syntactic_anomalies.runs.parts import models_of, part_of
from syntactic_anomalies.runs.same_across_processes import check_same, check_same_names


def check_checkpoints(
    checkpoints: Sequence[Checkpoint],
    refs: Sequence[ModelRef],
    output: RunOutput,
    processes: ProcessGroup,
) -> None:
    """Each needs a name and a step of its own, beside the other models and those appended to."""
    check_same(processes, {"their checkpoints": [each.step for each in checkpoints]})
    check_same_names(processes, [each.ref for each in checkpoints], output.known)
    processes.on_main(lambda: _check_nothing_is_lost(checkpoints, output))
    earlier = models_of(output.earlier).items()
    names = {(about.get("series"), about.get("step")): name for name, about in earlier}
    for each in checkpoints:
        if (other := names.setdefault((each.series, each.step), each.ref.name)) != each.ref.name:
            raise InputError(
                f"{other} and {each.ref.name} are both step {each.step} of {each.series}. Give "
                "each stage of training a --checkpoints of its own, as LABEL=NAME@PATTERN."
            )
        if any(ref.name == each.ref.name for ref in refs):
            raise InputError(
                f"{each.ref.name} is among the checkpoints already. Name it only once."
            )


def sweep(
    checkpoints: Sequence[Checkpoint],
    run: Callable[[Checkpoint], Results],
    output: RunOutput,
    common: Results,
    processes: ProcessGroup,
) -> tuple[dict[str, Results], Results]:
    """The part of each checkpoint, and one with notes on them all. `run` makes one part."""
    parts, log = {}, ResultLog()
    unchanged: dict[str, dict[str, bool]] = {each.series: {} for each in checkpoints}
    newest: dict[str, Losses] = {}
    bases: dict[Path, str] = {}
    for number, checkpoint in enumerate(checkpoints, start=1):
        name = checkpoint.ref.name
        if not (fingerprint := processes.on_main(partial(checkpoint.fingerprint, bases))):
            log.note(f"{name} was deleted before its turn came.")
            continue
        newest[checkpoint.series] = losses = processes.on_main(checkpoint.losses)
        if name in output.known:
            unchanged[checkpoint.series][name] = output.has(name, fingerprint)
            if unchanged[checkpoint.series][name]:
                parts[name] = output.known[name]
                continue
        progress.tell(f"Checkpoint {number} of {len(checkpoints)}: {name}")
        free_memory()  # The model before may live on in reference cycles.
        with shared_scratch(processes) if checkpoint.ref.commit else nullcontext() as downloads:
            part = run(replace(checkpoint, ref=replace(checkpoint.ref, downloads=downloads)))
        parts[name] = _at_step(part, checkpoint, fingerprint, losses)
        output.save_model(name, parts[name], common)
    if skipped := sum(sum(found.values()) for found in unchanged.values()):
        message = f"{skipped} of {len(checkpoints)} checkpoints were already finished."
        progress.tell(message, always=True)
    for series in dict.fromkeys(each.series for each in checkpoints if not each.ref.commit):
        known = output.known | parts
        own = {
            n: known[n] for n, about in models_of(known).items() if about.get("series") == series
        }
        deleted = [name for name in own if name not in parts | output.earlier]
        # Without losses to go by, the checkpoints that are still there tell whether it is one run.
        default = all(unchanged[series].values()) if unchanged[series] else None
        parts |= _of_this_run(series, own, deleted, newest.get(series, {}), default, log.note)
    if checkpoints and not parts:
        raise InputError("Every checkpoint was deleted before its turn came. Run again.")
    return parts, part_of(log, {})


def _check_nothing_is_lost(checkpoints: Sequence[Checkpoint], output: RunOutput) -> None:
    """The results of a deleted checkpoint cannot be made again."""
    series, earlier = {each.series for each in checkpoints}, output.earlier_manifest or {}
    lost = {
        name: about
        for name, about in earlier.get("encoders", {}).items()
        if "series" in about
        and not (about["revision"] or Path(earlier["resume"][name]["spec"]).exists())
        and not (name in output.earlier or (name in output.known and about["series"] in series))
    }
    if lost:
        raise InputError(
            f"{output.out} has the only results of {model_listing(lost)}, whose weights are gone, "
            "and this run would replace them. To add to them, give the same --checkpoints and "
            "options as then. Otherwise choose another --out, or delete that folder."
        )


def _of_this_run(
    series: str,
    parts: Mapping[str, Results],
    deleted: Sequence[str],
    losses: Losses,
    default: bool | None,
    note: Note,
) -> dict[str, Results]:
    """Of the deleted checkpoints' results, those that come from this training run.

    `losses` are those of the newest checkpoint that remains.
    """
    kept = {}
    for name, part in parts.items():
        own = part.manifest["resume"][name]["losses"]
        agree = [losses[step] == loss for step, loss in own.items() if step in losses]
        if name not in deleted:
            if not all(agree):
                note(
                    f"{name} logged other losses than the newest checkpoint, so the curves of "
                    f"{series} may mix two training runs."
                )
        elif (is_same := all(agree) if agree else default) is False:
            note(f"Left out the results of {name}, which is gone and was of another training run.")
        else:
            kept[name] = part
            doubt = (
                " No logged loss shows them to be of the same training run. If they are not, "
                "choose a new --out."
            )
            note(
                f"Some checkpoints of {series} are gone. Their earlier results are kept."
                + ("" if is_same else doubt)
            )
    return kept


def _at_step(part: Results, checkpoint: Checkpoint, fingerprint: str, losses: Losses) -> Results:
    name, step = checkpoint.ref.name, checkpoint.step
    # What holds for every checkpoint is then said once.
    notes = [
        text.replace(
            name, f"{'A' if text.startswith(name) else 'a'} checkpoint of {checkpoint.series}"
        )
        for text in part.manifest["notes"]
    ]
    about = part.manifest["encoders"][name] | {"series": checkpoint.series, "step": step}
    resume: dict[str, Any] = {
        "spec": checkpoint.ref.text,
        "fingerprint": fingerprint,
        "notes": notes,
    }
    logged = list(losses.items())
    resume |= {"checkpoints": checkpoint.option, "losses": dict(logged[:1] + logged[-1:])}
    manifest = {"encoders": {name: about}, "resume": {name: resume}, "notes": notes}
    steps = pa.repeat(pa.scalar(step, pa.int64()), part.predictions.num_rows)
    return Results(
        part.manifest | manifest,
        [m | {"step": step} for m in part.measurements],
        part.predictions.append_column("step", steps),
        part.probes,
    )


def at_main_view(part: Results) -> Results:
    """Without the other layers' probes and predictions, which over a sweep would take gigabytes.

    The report still needs the predictions of a layer that was studied in depth.
    """
    (about,) = part.manifest["encoders"].values()
    main = about["main_view"]
    views = {View(**view) for view in studied_views(part.measurements, main)}
    views |= {View()}  # A language-model head has no layer.
    tables = [matching(part.predictions, **view._asdict()) for view in sorted(views, key=str)]
    kept = [main]
    for task, layer in about.get(LOCALIZATION, {}).get("layers", {}).items():
        kept.append({"analysis": LOCALIZATION, "train": task, "layer": layer})
        tables.append(matching(part.predictions, **kept[-1], test=task))
    probes = [p for p in part.probes if any(fields.items() <= p.about.items() for fields in kept)]
    return replace(part, predictions=joined_predictions(tables), probes=probes)
