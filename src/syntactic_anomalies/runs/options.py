"""The options of each kind of run, declared once.

The command line, the docstrings, the settings in run.json and the command that repeats a run all
come from here. Nothing heavy is imported, so that `--help` is quick.
"""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from syntactic_anomalies.core.arguments import as_list, is_path
from syntactic_anomalies.core.options import ReadOptions, declarations, option

_NAMING = "A Hub id may end in @REVISION, and any model may start with LABEL=. Repeatable."
_OBJECTS = "Also a loaded model, or a mapping that gives the models names."
_SCORING_FUNCTION = (
    "A function takes a list of sentences, and returns their log-probabilities in nats."
)
_DTYPE = "The precision: auto (bfloat16 where the hardware has it), float32, bfloat16 or float16."
_DATASET = "A folder that `build` or `import-pairs` wrote, or its Hub id."
_LOADED_DATASET = "Also what `load_dataset` returns, or a dict of such datasets by task."
_TASK = "A task to run on, such as mod_noun. Repeatable. Default: every one."
_OUT = "The results folder. An earlier run in it is kept aside."
COMPARED_BY = "openai-community/gpt2"
LABEL_ORDER = "in the order of their ids (contradiction,entailment,neutral) or as 1=entailment,..."
STRESS_CONFIG = "A test to include beside original. Repeatable. Default: all."
NORMAL_LABEL = (
    "the label of a normal sentence, as in label=1 or rating=6,7. Pass just `all` if every "
    "sentence is normal, and the column is about something else."
)
_GOLD_LABELS = f"What the files' gold labels mean, {LABEL_ORDER}"


def _models(help: str, in_python: str = _OBJECTS) -> Any:
    return option(None, list[str], f"{help} {_NAMING}", in_python=in_python, is_path=True)


def _checkpoints() -> Any:
    help = (
        "Follow a model through training: a Trainer's output folder, a pattern over a Hub "
        "model's revisions, as in 'EleutherAI/pythia-70m@step*', STEP:MODEL for one checkpoint, "
        "or a table with the columns step and model. Any may start with LABEL=. Repeatable."
    )
    in_python = "Also a dict from steps to models or a list of such pairs, alone or under a label."
    return option(None, list[str], help, in_python=in_python, is_recorded=False)


def _start_token(scored: str = "a text") -> Any:
    help = (
        f"What a causal model reads before {scored}: auto (what its tokenizer puts there, or else "
        "the token that began its training texts), a token, or none, with which the first token "
        "scores 0."
    )
    return option("auto", str, help, metavar="auto|none|TOKEN")


def _method() -> Any:
    help = (
        "How tokens are scored: sum for a causal model. For a masked one, pll masks each token "
        "alone, and pll-word-l2r with the rest of its word. Default: sum or pll-word-l2r."
    )
    return option(None, str, help)


def trust_remote_code_option() -> Any:
    help = "Run the Python code that comes with a model. Read that code first."
    # It changes no figure, and a stored run must never grant it.
    return option(False, bool, help, is_recorded=False)


def _check_labels() -> Any:
    help = "Refuse answers that would score far higher if the labels were in another order."
    return option(True, bool, help, has_negative=True)


def _column(roles: str) -> Any:
    return option(None, list[str], f"The column for {roles}. Repeatable.", metavar="ROLE=HEADER")


@dataclass(frozen=True, kw_only=True)
class Options:
    """What the options of every command have in common."""

    command: ClassVar[str]
    """The words that start the command."""
    unread: ClassVar[tuple[str, ...] | None] = None
    """The reading options that the command lacks. None if it reads no files."""

    reading: dict[str, Any] = field(default_factory=dict)

    def settings(self) -> dict[str, Any]:
        """As run.json records them. A task then puts in what it has resolved."""
        settings: dict[str, Any] = {}
        for each, declared in declarations(self):
            value = getattr(self, each.name)
            if not (declared.typed_as and declared.is_recorded):
                continue
            if declared.typed_as == list[str]:
                settings[each.name] = [os.fspath(v) for v in as_list(value) if is_path(v)]
            elif declared.typed_as is bool and each.default:
                settings[f"no_{each.name}"] = not value
            elif declared.typed_as is bool:
                settings[each.name] = bool(value)
            else:
                settings[each.name] = os.fspath(value) if is_path(value) else value
        if self.unread is not None:
            settings |= ReadOptions(**self.reading).settings()
        return settings

    def for_model(self) -> dict[str, Any]:
        """Those of its options that say how a model is run, as keywords of `LoadedModel`."""
        names = ("dtype", "method", "start_token", "space_correction")
        return {"dtype": "float32"} | {n: getattr(self, n) for n in names if hasattr(self, n)}


@dataclass(frozen=True, kw_only=True)
class RunOptions(Options):
    """Those of any command that runs models. Each kind declares its own `model` and `out` too."""

    model_option: ClassVar[str] = "model"
    checkpoints: Any = field(default=None)
    out: Any = field(default=None)

    tokenizer: Any = option(None, None, "That of the models that you loaded yourself.")
    append: bool = option(
        False, bool, "Add these models to the run in --out, and keep its own.", is_recorded=False
    )
    trust_remote_code: bool = trust_remote_code_option()


@dataclass(frozen=True, kw_only=True)
class CompareOptions(Options):
    sentences: Any = option(None, list[str], "Two or more, each in quotes.", is_argument=True)
    model: Any = option(
        None,
        list[str],
        "A causal or masked language model's Hub id or folder, or python:MODULE:FUNCTION. "
        f"Repeatable. Default: {COMPARED_BY}.",
        in_python=f"{_OBJECTS} {_SCORING_FUNCTION}",
    )
    tokenizer: Any = option(None, None, "That of a loaded model.")
    context: str | None = option(
        None, str, "Text that is read before each sentence, and not scored."
    )
    method: str | None = _method()
    start_token: str = _start_token()
    dtype: str = option("float32", str, _DTYPE)
    trust_remote_code: bool = trust_remote_code_option()


@dataclass(frozen=True, kw_only=True)
class ProbeOptions(RunOptions):
    command, model_option, unread = "probe", "encoder", ()

    encoder: Any = _models(
        "A Hub id, a model's or an adapter's folder, bow, glove:FILE, "
        "infersent:CHECKPOINT,VECTORS, skipthoughts:FOLDER, gensen:PREFIX or "
        "python:MODULE:FUNCTION.",
        f"{_OBJECTS} A function takes a list of sentences, and returns their vectors.",
    )
    checkpoints: Any = _checkpoints()
    data: Any = option(
        "syntactic_anomalies", str, _DATASET, in_python=_LOADED_DATASET, is_path=True
    )
    data_source: Any = option(
        None, None, "The folder or Hub id that the datasets were loaded from, for the record."
    )
    config: Any = option(
        None, list[str], "A task to probe, such as mod_noun. Repeatable. Default: every anomaly."
    )
    probe: str = option(
        "mlp", str, "The classifier: mlp (Wu & Ettinger's, with a hidden layer) or logreg (linear)."
    )
    layers: Any = option(
        "last", str, "The layers to probe: last, all, or a list like 3,6. 0 is the embeddings."
    )
    pooling: Any = option(
        None,
        list[str],
        "How token states become a sentence's vector: mean, first or last. Repeatable. Default: "
        "the model's own, or else mean.",
    )
    dtype: str = option("auto", str, _DTYPE)
    analysis: Any = option(
        None,
        list[str],
        "Run only detection and this analysis, such as general, transfer, joint_transfer, "
        "content_only or false_positives. An unknown name lists them all. Repeatable.",
    )
    external: Any = option(
        None,
        list[str],
        "Also train on SentEval, CoLA or any labelled table. Repeatable.",
        in_python="A mapping from names to sources, or texts of the form NAME=SOURCE.",
        metavar="NAME=SOURCE",
        is_path=True,
    )
    clean: Any = option(
        None, str, "A corpus to count false positives on. Default: the clean config.", is_path=True
    )
    column: str | None = option(
        None, str, "The text column of --external and --clean tables with several."
    )
    normal: str | None = option(
        None, str, f"For --external and --clean tables: {NORMAL_LABEL}", metavar="COLUMN=VALUE"
    )
    controls: bool = option(
        False,
        bool,
        "Add the controls: random weights, permuted labels, description length and a surface "
        "baseline.",
    )
    surprisal: Any = option(
        None,
        str,
        "A causal language model, to check whether the probes only notice improbable sentences.",
        metavar="MODEL",
        is_path=True,
    )
    preference: bool = option(
        False, bool, "Also ask each encoder's language-model head which half of a pair is likelier."
    )
    start_token: str = _start_token("a sentence of --preference or --surprisal")
    locate: bool = option(False, bool, "Also train probes that say which word is anomalous.")
    test: Any = option(
        None,
        list[str],
        "Also test on all pairs of this dataset. Repeatable.",
        in_python=_LOADED_DATASET,
        metavar="DATASET",
        is_path=True,
    )
    seeds: int = option(1, int, "Train every probe this many times, and add their mean.")
    out: Any = option("results", Path, _OUT, is_recorded=False)


@dataclass(frozen=True, kw_only=True)
class PreferOptions(RunOptions):
    command = "prefer"

    model: Any = _models(
        "A causal or masked language model's Hub id or folder, or python:MODULE:FUNCTION.",
        f"{_OBJECTS} {_SCORING_FUNCTION}",
    )
    checkpoints: Any = _checkpoints()
    data: Any = option(
        "syntactic_anomalies",
        list[str],
        f"{_DATASET} Repeatable.",
        in_python=f"{_LOADED_DATASET} Also a list of (normal, perturbed) pairs.",
        is_path=True,
    )
    config: Any = option(None, list[str], _TASK)
    split: Any = option(
        None, list[str], "A split to score: train, validation or test. Repeatable. Default: all."
    )
    method: str | None = _method()
    start_token: str = _start_token()
    normalize: str = option(
        "none",
        str,
        "Divide each log-probability by the sentence's tokens or UTF-8 bytes.",
        metavar="none|token|byte",
    )
    by: Any = option(
        None,
        list[str],
        "Also give the accuracy for each value of this column of the source. Repeatable.",
        metavar="COLUMN",
    )
    dtype: str = option("float32", str, _DTYPE)
    out: Any = option("preference_results", Path, _OUT, is_path=True)


@dataclass(frozen=True, kw_only=True)
class SurprisalOptions(RunOptions):
    command, unread = "surprisal", ("lower_case",)

    files: Any = option(
        None,
        list[str],
        "Text files, tables or SyntaxGym suites, a folder of them, or a Hub dataset.",
        in_python="Also a DataFrame, a Dataset or a dict of columns.",
        is_argument=True,
        is_recorded=False,
    )
    model: Any = _models("A causal or masked language model's Hub id or folder.")
    checkpoints: Any = _checkpoints()
    column: Any = option(
        None, list[str], "The column of text. Repeat it for a sheet with a column for each region."
    )
    item: Any = option(
        None,
        list[str],
        "The column that names the item, or the text that a word belongs to. Repeatable. Default: "
        "one called item.",
        metavar="COLUMN|none",
    )
    condition: Any = option(
        None,
        list[str],
        "The column that names the condition. Repeat it for each factor. Default: one called "
        "condition.",
        metavar="COLUMN|none",
    )
    context: str | None = option(
        None,
        str,
        "The column of text that is read first and not scored. Default: one called context.",
        metavar="COLUMN|none",
    )
    position: str | None = option(
        None, str, "The column with the position of the critical word.", metavar="COLUMN"
    )
    count_from: int | None = option(
        None, int, "The --position of a sentence's first word.", metavar="0|1"
    )
    spillover: int | None = option(
        None, int, "How many words after the critical one are regions. Default: 2."
    )
    verbatim: bool = option(
        False, bool, "Score stars, region marks and placeholders as text, and do not refuse them."
    )
    contrast: Any = option(
        None,
        list[str],
        "A difference to measure, as in 'cost=verb[hard] - verb[easy]', or with < or > a "
        "prediction to test. SyntaxGym's formulas work too. Repeatable.",
        in_python="Also a dict of formulas by name.",
        metavar="NAME=FORMULA",
    )
    rating: str | None = option(
        None, str, "The column of people's ratings, to correlate with.", metavar="COLUMN"
    )
    unigrams: Any = option(
        None,
        str,
        "A corpus to count tokens in, which adds SLOR to --rating.",
        metavar="CORPUS",
        is_path=True,
    )
    space_correction: bool = option(
        True,
        bool,
        "Count the probability that a word ends for that word, and not for the next.",
        has_negative=True,
    )
    method: str | None = _method()
    start_token: str = _start_token()
    dtype: str = option("float32", str, _DTYPE)
    out: Any = option("surprisal_results", Path, _OUT, is_path=True)


@dataclass(frozen=True, kw_only=True)
class InterveneOptions(RunOptions):
    command, unread = "intervene", ("paragraphs", "lower_case")

    model: Any = _models("A causal or masked language model's Hub id or folder.")
    checkpoints: Any = _checkpoints()
    data: Any = option(
        "syntactic_anomalies",
        list[str],
        f"{_DATASET} Or a table of two texts and two answers, as CausalGym's. Repeatable.",
        in_python=f"{_LOADED_DATASET} A table may be a DataFrame, a Dataset or a list of dicts.",
        is_path=True,
    )
    config: Any = option(None, list[str], _TASK)
    column: Any = _column(
        "base, source, base_answer, source_answer, base_type, source_type, task or split"
    )
    direction: Any = option(
        None,
        list[str],
        "What to move from the source into the base: the whole state, or its part along the "
        "difference of the classes' means, a probe's weights, or a direction that DAS learns. "
        "Repeatable. Default: all but das, which is slow.",
        metavar="state|mean|probe|das",
    )
    erase: bool = option(
        False, bool, "Also erase each anomaly with LEACE, and score every task's pairs again."
    )
    layers: Any = option(
        None,
        str,
        "The layers to edit: all, last, or a list like 3,6. 1 is the first block. Default: all, "
        "and for --erase the middle one.",
    )
    min_distance: int | None = option(
        None,
        int,
        "Leave out the items whose answer is fewer words than this after the cue. Default: 3, "
        "which gives three positions, if enough items are left.",
    )
    max_pairs: int = option(200, int, "Test on at most this many pairs of each task.")
    start_token: str = _start_token()
    dtype: str = option("float32", str, _DTYPE)
    out: Any = option("intervention_results", Path, _OUT, is_path=True)


@dataclass(frozen=True, kw_only=True)
class StressOptions(RunOptions):
    command, unread = "stress run", ("paragraphs", "lower_case")

    model: Any = _models(
        "The Hub id or folder of a classifier or a generative model, or python:MODULE:FUNCTION.",
        f"{_OBJECTS} A function takes a list of (premise, hypothesis) pairs, and returns a label "
        "name for each. Ids or rows of scores need `labels`.",
    )
    data: Any = option(
        "nli_stress_tests",
        list[str],
        "A built dataset's folder or Hub id, or test files as released (repeatable).",
        is_path=True,
    )
    config: Any = option(None, list[str], STRESS_CONFIG)
    split: Any = option(
        None, list[str], "A split to run on, beside numerical. Repeatable. Default: all."
    )
    labels: Any = option(
        None,
        str,
        f"The labels of a model that does not name them, {LABEL_ORDER} For a generative model, "
        "its answers, as yes=entailment,...",
    )
    check_labels: bool = _check_labels()
    prompt: Any = option(
        None,
        Path,
        "A file with a generative model's prompt, with {premise} and {hypothesis}.",
        metavar="FILE",
        is_path=True,
    )
    chat_template: bool = option(
        True, bool, "Put the prompt in the model's chat template, if it has one.", has_negative=True
    )
    start_token: str = option(
        "auto",
        str,
        "What a causal model reads before a prompt without a chat template: auto (what its "
        "tokenizer puts there), none, or a token.",
        metavar="auto|none|TOKEN",
    )
    max_rows: int | None = option(
        None, int, "Use the first this many source rows of each split, so that drops stay paired."
    )
    dtype: str = option("float32", str, _DTYPE)
    column: Any = _column("a test file's premise, hypothesis or label")
    gold_labels: Any = option(None, str, _GOLD_LABELS)
    out: Any = option("stress_results", Path, _OUT, is_path=True)


@dataclass(frozen=True, kw_only=True)
class StressScoreOptions(Options):
    command, unread = "stress score", ("paragraphs", "lower_case")

    name: str = option("model", str, "What to call the model, if no column does.")
    labels: Any = option(None, str, f"What the predictions mean, {LABEL_ORDER}")
    gold_labels: Any = option(None, str, _GOLD_LABELS)
    check_labels: bool = _check_labels()
    column: Any = _column("prediction, label, test, model, premise or hypothesis")
    out: Any = option("stress_results", Path, _OUT, is_path=True)
