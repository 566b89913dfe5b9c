"""What earlier runs left, and which of it belongs in this run's results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.models.naming.checkpoints import TrainingLog
from syntactic_anomalies.models.naming.files import holds_weights
from syntactic_anomalies.models.naming.reference import ModelRef
from syntactic_anomalies.models.naming.steps import is_listed_folder, listed_name
from syntactic_anomalies.results.manifest import Gap, Identity, Manifest, is_same, model_listing
from syntactic_anomalies.results.results import Results, models_of
from syntactic_anomalies.runs.output import Parts
from syntactic_anomalies.runs.parts import Lineage

ARE_GONE = "Some checkpoints of {} are gone. Their earlier results are kept."


@dataclass
class StoredRuns:
    places: dict[str, Parts]
    """The models of runs with this run's options and data, by where they lie."""
    out: str = ""
    earlier: Manifest | None = None
    """Of the run in `out`, whatever its options."""
    append: bool = False

    @property
    def appended_to(self) -> Parts:
        return self.places.get(self.out, {}) if self.append else {}

    def has(self, name: str) -> bool:
        return bool(self._versions(name))

    def find(self, name: str, identity: Identity) -> str | None:
        """The place that holds this very model's results, by this very code."""
        found = self._versions(name).items()
        return next((at for at, part in found if is_same(part.origin["identity"], identity)), None)

    def _versions(self, name: str) -> dict[str, Results]:
        """A model's stored results by their place, with those in `out` first."""
        places = sorted(self.places, key=lambda place: place != self.out)
        return {place: self.places[place][name] for place in places if name in self.places[place]}

    def is_of_the_same_model(self, name: str, redone: Results) -> bool:
        """Earlier releases stored no hash of a model's files, and the first none of its weights."""
        then, now = self.appended_to[name].about, redone.about
        mark = next(
            (mark for mark in ("sha256", "revision", "fingerprint") if then.get(mark)), None
        )
        return mark is not None and then[mark] == now.get(mark)

    def carried(self, refs: Sequence[ModelRef]) -> Parts:
        """The models that the run is appended to and does not name, in a series or otherwise."""
        named = {ref.name for ref in refs}
        return {
            name: part
            for name, part in self.appended_to.items()
            if name not in named and not _was_listed_with(part, refs)
        }

    def gaps(self, refs: Sequence[ModelRef]) -> dict[str, Gap]:
        """Those of the series that the run is appended to and does not name."""
        gaps = self.earlier["gaps"] if self.append and self.earlier else {}
        named = {ref.series for ref in refs}
        return {name: gap for name, gap in gaps.items() if gap["series"] not in named}

    def of_deleted(self, ref: ModelRef) -> Results | None:
        """Of a listed checkpoint whose weights are gone, if that very folder had this step."""
        found = self._versions(ref.name).values()
        return next((part for part in found if part.origin["spec"] == ref.text), None)

    def check_unchanged(self, name: str, model: str | None) -> None:
        """Appending must not leave one name for two models. `model` is today's hash."""
        if name not in self.appended_to:
            return
        stored = self.appended_to[name].origin["identity"]
        if stored["code"] and model and stored["model"] not in (None, model):
            raise InputError(
                f"{self.out} already has results for {name}, and that model has changed since. "
                "To replace them, name every model and leave out --append. To keep them, choose "
                "another --out and `report` on both."
            )

    def check_steps(self, refs: Sequence[ModelRef]) -> None:
        """Each checkpoint needs a step of its own in its series."""
        earlier = models_of(self.appended_to).items()
        names = {(about.get("series"), about.get("step")): name for name, about in earlier}
        for ref in (ref for ref in refs if ref.series):
            if (other := names.setdefault((ref.series, ref.step), ref.name)) != ref.name:
                raise InputError(
                    f"{other} and {ref.name} are both step {ref.step} of {ref.series}. Give each "
                    "stage of training a --checkpoints of its own, as LABEL=NAME@PATTERN."
                )

    def check_nothing_is_lost(self, refs: Sequence[ModelRef]) -> None:
        """The results of a deleted checkpoint cannot be made again."""
        if not self.earlier or self.append:
            return
        # Their results are taken over only beside a checkpoint that can still be read.
        readable = (ref for ref in refs if ref.series and holds_weights(Path(ref.source)))
        series = {ref.series for ref in readable if not is_listed_folder(ref)}
        series = series if self.out in self.places else set()
        listed = {ref.name for ref in refs if is_listed_folder(ref) and self.of_deleted(ref)}
        lost = {
            name: about
            for name, about in self.earlier["encoders"].items()
            if about.get("series", None) not in (None, *series)
            and name not in listed
            and not (
                about.get("revision") or holds_weights(Path(self.earlier["resume"][name]["spec"]))
            )
        }
        if lost:
            raise InputError(
                f"{self.out} has the only results of {model_listing(lost)}, whose weights are "
                "gone, and this run would replace them. To add to them, give the same "
                "--checkpoints and options as then. Otherwise choose another --out."
            )

    def deleted_checkpoints(
        self, there: Sequence[ModelRef], hashes: Mapping[str, str | None], newest: Lineage
    ) -> Parts:
        """The stored results of a series' deleted checkpoints, if they are of its training run.

        Args:
            there: The checkpoints of the series that are still in their folder.
            hashes: Their hashes, by name.
            newest: That of the one whose log reaches furthest.
        """
        series, kept, left_out = there[0].series, dict[str, Results](), dict[str, str]()
        for place, parts in self.places.items():
            own = {name: p for name, p in parts.items() if p.about.get("series") == series}
            steps = {part.about["step"]: part.origin["identity"]["model"] for part in own.values()}
            unchanged = {ref.step: steps.get(ref.step) == hashes[ref.name] for ref in there}
            survivors = [own[ref.name] for ref in there if ref.name in own]
            were_edited = bool(survivors) and all(
                not unchanged[part.about["step"]] and _was_edited(part, newest.log)
                for part in survivors
            )
            for name, part in own.items():
                if hashes.get(name) or not _was_listed_with(part, there):
                    continue
                # A complete run holds one training run. Work that was cut short may hold two.
                is_ours = _is_of_this_run(part, steps, unchanged, newest.log, place == self.out)
                if is_ours is False:
                    left_out[name] = "It was of another training run."
                elif were_edited or part.origin.get("shared", newest.shared) != newest.shared:
                    left_out[name] = (
                        "The tokenizer, config or base model of the others has changed since."
                    )
                elif is_ours or self.append:
                    kept.setdefault(name, part)
                else:
                    left_out[name] = (
                        "It is gone, and no logged loss shows it to be of this training run. With "
                        "--append, such results stay."
                    )
        if kept:
            remark(ARE_GONE.format(series))
        for name in (name for name in left_out if name not in kept):
            remark(f"Left out the results of {name}. {left_out[name]}")
        return kept


def _was_edited(part: Results, log: TrainingLog) -> bool:
    """Of a checkpoint whose files have changed: whether it is still of the same training run.

    Earlier releases hashed other files, so a change in their hash shows nothing.
    """
    own = part.origin["losses"]
    is_same_run = len(own) > 1 and own.items() <= log.losses.items()
    return is_same_run and part.origin["identity"]["code"] is not None


def _was_listed_with(part: Results, refs: Sequence[ModelRef]) -> bool:
    """Whether it is of a local series among `refs`, and is gone or lies in the same folder."""
    folder, series = Path(part.origin["spec"]), part.about.get("series")
    found = (r for r in refs if series and r.series == series and not r.commit)
    parents = {Path(ref.source).parent for ref in found if not is_listed_folder(ref)}
    if (
        not parents
        or part.about.get("revision")
        or listed_name(series, part.about["step"]) in part.manifest["encoders"]
    ):
        return False
    return folder.parent in parents or not holds_weights(folder)


def _is_of_this_run(
    part: Results,
    stored_steps: Mapping[int, object],
    unchanged: Mapping[int, bool],
    log: TrainingLog,
    is_one_run: bool,
) -> bool | None:
    """None if nothing shows it either way.

    `unchanged` says of each step that is there now whether it is the model stored beside `part`.
    """
    step, own = part.about["step"], part.origin["losses"]
    if log.denies(own) or holds_weights(Path(part.origin["spec"])):
        return False
    if step > (newest := max(unchanged)):
        # A Trainer may keep only its best checkpoint. A new one behind this one began anew.
        return (is_one_run or None) if unchanged[newest] else False
    if is_one_run and any(is_kept for other, is_kept in unchanged.items() if other > step):
        return True
    # Two runs can share a first loss, and all losses up to a checkpoint that one went back to.
    last = max(map(int, own), default=-1)
    before = max((other for other in stored_steps if other < step), default=-1)
    if str(last) in log.losses and (last == step or (last > before and len(own) > 1)):
        return True
    rewritten = (
        other for other, is_kept in unchanged.items() if not is_kept and other in stored_steps
    )
    return False if min(rewritten, default=step) < step else None
