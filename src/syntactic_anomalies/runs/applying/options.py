"""The options of `score` and `locate`. Nothing heavy is imported, so that `--help` is quick."""

from dataclasses import dataclass
from typing import Any

from syntactic_anomalies.core.options import option
from syntactic_anomalies.runs.options import NORMAL_LABEL, Options, trust_remote_code_option

_LIST = "Also a list of sentences."


@dataclass(frozen=True, kw_only=True)
class ApplyOptions(Options):
    unread = ()

    results: Any = option(
        None,
        str,
        "A folder that `probe` wrote, its Hub id, or english for the detector that ships.",
        is_argument=True,
    )
    file: Any = option(
        None,
        str,
        "Any corpus that `build` reads. It is split into sentences.",
        in_python=_LIST,
        is_argument=True,
    )
    false_alarms: float | None = option(
        None, float, "The share of clean sentences that may be flagged. Default: 0.05, which is 5%."
    )
    clean: Any = option(
        None,
        str,
        "Text like yours that has no errors, to set the threshold by. Default: the run's own.",
        in_python=_LIST,
        metavar="FILE",
    )
    normal: str | None = option(
        None, str, f"For a table in --clean, {NORMAL_LABEL}", metavar="COLUMN=VALUE"
    )
    encoder: Any = option(
        None,
        str,
        "Whose probes to use, or where that model is now. Default: the last checkpoint, or else "
        "the first encoder.",
    )
    tokenizer: Any = option(None, None, "That of a loaded `encoder`.")
    layer: int | None = option(
        None,
        int,
        "The layer of each anomaly's own probe. The general probe keeps its own. Default: in "
        "`score` the deepest, and in `locate` the best on validation.",
    )
    column: str | None = option(None, str, "A table's text column.")
    trust_remote_code: bool = trust_remote_code_option()


@dataclass(frozen=True, kw_only=True)
class ScoreOptions(ApplyOptions):
    passing: Any = option(
        None,
        str,
        "Also write to this new file the lines, or rows, in which no sentence is flagged.",
        metavar="FILE",
    )
