"""What was tested: each task with a real pair, and each model with its layers."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from syntactic_anomalies.anomalies import ANOMALIES
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.reporting.elements import (
    Cell,
    Marked,
    ResultTable,
    after_contexts,
    cell_text,
    marked_pair,
)
from syntactic_anomalies.reporting.phrases import count_range, counted, layer_listing
from syntactic_anomalies.reporting.probes.encoders import EncoderResults
from syntactic_anomalies.reporting.probes.layers import layer_choices, tied_with
from syntactic_anomalies.reporting.studies import Studies
from syntactic_anomalies.results.benchmarks.phenomena import task_of
from syntactic_anomalies.results.measurements import distinct
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.stress.generate.catalogue import TESTS

_BEST_LENGTH, _CANDIDATES, _FINALISTS = 45, 300, 20
_LONGEST_EXAMPLE = 240


def task_tables(studies: Studies) -> Iterator[ResultTable]:
    header = ["task", "as in the run", "what is broken", "normal", "perturbed"]
    for is_imported, name in ((False, "anomalies"), (True, "imported test sets")):
        rows: list[list[Cell]] = [
            [pairs.name, runs, _description(pairs, own.runs[0]), *_example(pairs)]
            for pairs, own, runs in studies.tested_pairs
            if studies.is_imported(pairs.name) == is_imported
        ]
        title = f"The {name}, with the edit marked"
        yield ResultTable(title, header, rows, leads=True).without_empty_columns()


def descriptions(studies: Studies, tasks: Collection[str]) -> dict[str, str]:
    """What each task is, in a sentence. One that comes with no description has an example."""
    found = {test: TESTS[test].description for test in studies.stress.tests if test in TESTS}
    for pairs, own, _ in (each for each in studies.tested_pairs if each.pairs.name in tasks):
        good, bad = map(cell_text, _example(pairs))
        example = f"As in “{bad}”, for “{good}”" if len(good + bad) < _LONGEST_EXAMPLE else ""
        found[pairs.name] = _description(pairs, own.runs[0]) or example
    return {task: text for task, text in found.items() if text}


def _description(pairs: Pairs, run: Results) -> str | None:
    datasets = [run.manifest["dataset"], *run.manifest["test_datasets"]]
    name = pairs.name.rpartition("/")[2]  # A test set may be called DATASET/CONFIG.
    own = [about for about in datasets if pairs.name in about.get("tests", ())]
    described = (about.get("descriptions", {}).get(name) for about in own or datasets)
    if text := next(filter(None, described), None):
        return str(text)
    for benchmark, task in (task_of(about, pairs.name) for about in own):
        if benchmark:
            phenomenon = task.paradigm.phenomenon.replace("_", " ")
            return f"{task.paradigm.description or ''} ({benchmark.name}: {phenomenon})".strip()
    if pairs.name in ANOMALIES and not datasets[0].get("imported"):
        return ANOMALIES[pairs.name].description
    if not len(pairs.halves[0]):
        return "Sentences that came labelled as normal or not. They are not in pairs."
    return None


def _example(pairs: Pairs) -> Sequence[Cell]:
    def unmarked(rows: tuple[int, int]) -> int:
        return awkwardness(Marked(pairs.sentences[rows[0]]))

    # Finding an edit takes longer, so only the plainest sentences are marked.
    plainest = sorted(islice(pairs.row_pairs(), _CANDIDATES), key=unmarked)[:_FINALISTS]
    found = [(marked_pair(pairs, *rows), rows) for rows in plainest]
    if not found:
        return [None, None]
    halves, rows = min(found, key=lambda each: (awkwardness(each[0][0]), each[0][1].text))
    return after_contexts(halves, pairs, rows)


def awkwardness(sentence: Marked) -> int:
    """An example is taken in at a glance if it is a plain, short sentence with a short edit."""
    signs = len(sentence.text) - sum(map(str.isalpha, sentence.text)) - sentence.text.count(" ")
    edited = sum(end - start for start, end in sentence.spans)
    return abs(len(sentence.text) - _BEST_LENGTH) + edited + 10 * signs


_BAG_OF_WORDS = (
    "A baseline, “bag of words”: the mean of a sentence's word vectors. It cannot see word order."
)
_RECURRENT = {"infersent": "InferSent", "skipthoughts": "Skip-thoughts", "gensen": "GenSen"}
_POOLINGS = {
    "mean": "the mean of its tokens' vectors (mean pooling)",
    "first": "its first token's vector (first pooling)",
    "last": "its last token's vector (last pooling)",
}
_PROBES = {
    "mlp": "small neural networks (mlp)",
    "logreg": "logistic regressions (logreg)",
}
_AS_LANGUAGE_MODEL = {
    "sum": "As a language model, it predicts each word from those before it.",
    "function": "A Python function that gives each sentence a log-probability.",
}
_AS_MASKED_MODEL = "As a language model, it predicts masked words."
_TWO_WAY = (
    "It is two-way: it tells only entailment from the rest, so its figures are not comparable "
    "with a three-way model's."
)


def model_table(studies: Studies) -> ResultTable:
    about: dict[str, list[str]] = defaultdict(list)
    for model, sentence in _sentences(studies):
        if sentence not in about[model]:
            about[model].append(sentence)
    rows: list[list[Cell]] = [[model, " ".join(sentences)] for model, sentences in about.items()]
    return ResultTable("The models that were tested", ["model", "what it is"], rows)


def _sentences(studies: Studies) -> Iterator[tuple[str, str]]:
    for series in (*studies.series, *(s for run in studies.interventions for s in run.series)):
        steps = count_range(series.steps)
        saved = counted(len(series.steps), "checkpoint")
        yield series.label, f"A model during its training: {saved}, at step {steps}."
    for encoder in studies.main_encoders:
        name = encoder.model
        yield name, _kind(encoder)
        yield name, f"Its probes are {_PROBES[encoder.run.manifest['settings']['probe']]}."
        if encoder.view["layer"] is not None:
            yield name, _layers(encoder)
    for model in studies.language_models:
        yield model.label, _AS_LANGUAGE_MODEL.get(model.about["method"], _AS_MASKED_MODEL)
    for results in studies.interventions:
        for label, name in results.models.items():
            method = results.run.manifest["encoders"][name]["method"]
            yield name, _AS_LANGUAGE_MODEL.get(method, _AS_MASKED_MODEL)
            if layers := results.layers(label):
                yield name, f"Its states were edited at {layer_listing(layers)}."
    for run in studies.runs:
        if surprisal := run.manifest.get("surprisal"):
            yield surprisal["model"], "It measures how improbable each sentence is."
        for name, _, source in (
            e.partition("=") for e in run.manifest["settings"].get("external", [])
        ):
            yield name, f"Not a model: more sentences to train probes on, from {source}."
    for label, is_two_way in studies.stress.two_way.items():
        yield label, _TWO_WAY if is_two_way else "It answers with one of the three labels."


def _kind(encoder: EncoderResults) -> str:
    if encoder.is_bag_of_words:
        return _BAG_OF_WORDS
    if encoder.family in _RECURRENT:
        return f"{_RECURRENT[encoder.family]}, a recurrent sentence encoder."
    poolings = distinct(encoder.by_analysis["detection"], "pooling")
    if pooled := [_POOLINGS[pooling] for pooling in poolings if pooling in _POOLINGS]:
        return f"An encoder. A sentence's vector is {', or '.join(pooled)}."
    return "An encoder that makes each sentence's vector in its own way."


def _layers(encoder: EncoderResults) -> str:
    about = encoder.run.manifest["encoders"][encoder.name]
    asked, main = encoder.run.manifest["settings"]["layers"], about["main_view"]["layer"]
    probed = layer_listing(distinct(encoder.by_analysis["detection"], "layer"))
    if asked == "last":
        return f"They read its last layer, {main}."
    if asked != "all":
        return f"They read {probed}, as the run asked."
    best = about["best_view"]
    text = (
        f"They read {probed}. Detection, its controls and its mistakes are quoted at each task's "
        f"chosen layer. The other analyses ran at layer {main}, because it is the last"
    )
    reason = "has the best validation accuracy over all the tasks"
    if ties := _tied_layers(encoder, best["pooling"], best["layer"]):
        reason += f", in a tie with {layer_listing(ties)}"
    if best["layer"] == main:
        return f"{text}. It also {reason}."
    return f"{text}, and at layer {best['layer']}, because it {reason}."


def _tied_layers(encoder: EncoderResults, pooling: str, best: int) -> list[int]:
    totals: dict[int, float] = defaultdict(float)
    for choice in layer_choices(encoder, pooling).values():
        for layer, m in choice.validation.items():
            totals[layer] += m["value"]
    return tied_with(best, totals)
