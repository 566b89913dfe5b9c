"""The two sections that span all kinds of run: what was tested, and a verdict for each task."""

from syntactic_anomalies.reporting.elements import Section
from syntactic_anomalies.reporting.overview import interventions, stress_tests, subjects, verdicts
from syntactic_anomalies.reporting.phrases import counted, listing, some
from syntactic_anomalies.reporting.probes.control_warnings import control_warnings
from syntactic_anomalies.reporting.studies import Studies
from syntactic_anomalies.results.measurements import Measurement, distinct
from syntactic_anomalies.results.verdicts import is_above

_PAIRS = (
    "The models were tested on pairs: a normal sentence, and a perturbed one with an anomaly. Each "
    "kind of pair is a task."
)
_PROBES = (
    " An encoder turns a sentence into a vector. A probe, which is a small classifier, learns to "
    "tell from that vector alone whether the sentence is broken. It is tuned on validation pairs, "
    "and scored on test pairs that it never saw."
)
_PREFERENCE = " A language model prefers the half of a pair that it finds likelier."
_STRESS = (
    "In natural language inference, a model reads a premise and a hypothesis. It answers "
    "entailment if the hypothesis follows, contradiction if it cannot be true, and otherwise "
    "neutral. Each stress test of Naik et al. 2018 is a set of such rows, made to catch one "
    "shortcut. Most edit the corpus's rows in a way that leaves the right answer as it was."
)
_MULTINLI = (
    " Matched rows are from the genres of MultiNLI's training set, and mismatched from others."
)
_CONTROLS = (
    "A percentage after an encoder is its probe's accuracy, where guessing gives 50% unless a "
    "warning says otherwise. The controls ask whether something simpler than a trained encoder "
    "would have done as well."
)
_F1 = "F1 is for probes on single words: it is 100% if they flag the edited words and no others."
_GUESSING = "On a stress test, guessing among the three labels gets a third of the rows right."


def subject_section(studies: Studies) -> Section:
    section, clauses = Section("What was tested", "Which sentences, and which models?", ""), []
    if studies.tasks:
        section.method = _PAIRS + (_PROBES if studies.encoders else "")
        section.method += (_PREFERENCE if studies.language_models else "") + "\n"
        section.elements += subjects.task_tables(studies)
        imported = list(filter(studies.is_imported, studies.tasks))
        own = [task for task in studies.tasks if task not in imported]
        start = "Probes were trained and tested" if studies.encoders else "The models were tested"
        clauses.append(f"{start} on {counted(len(own), 'task')}: {some(own)}.")
        if imported:
            clauses.append(f"No probe was trained on the imported pairs of {some(imported)}.")
    if tests := studies.stress.tests:
        section.method += _STRESS
        if any(m["split"].endswith("matched") for m in studies.stress.measurements):
            section.method += _MULTINLI
        section.elements.append(stress_tests.table(studies.stress))
        clauses.append(f"Inference was tested on {listing(tests)}.")
    for results in studies.interventions:
        section.elements.append(interventions.item_table(results))
        clauses += interventions.subjects(results)
    section.elements.append(subjects.model_table(studies))
    section.findings += [" ".join(clauses)] if clauses else []
    return section


def verdict_section(studies: Studies) -> Section:
    terms = {
        _CONTROLS: studies.encoders,
        _F1: any(encoder.words.layers for encoder in studies.main_encoders),
        _GUESSING: studies.stress.runs,
    }
    section = Section(
        "Task by task",
        "What is known of each task, over all models and questions?",
        " ".join(text for text, is_used in terms.items() if is_used),
        elements=[*verdicts.tables(studies)],
    )
    if studies.stress.tests:
        section.elements.append(stress_tests.verdict_table(studies.stress, studies.short))
    if tasks := studies.tasks:
        missed = [task for task in tasks if not any(map(is_above, _figures(studies, task)))]
        few = [t for t in missed if all(m["ci_low"] is None for m in _figures(studies, t))]
        sentences = []
        if unclear := [task for task in missed if task not in few]:
            when = "At the end of training, no" if studies.series else "No"
            sentences.append(f"{when} model or probe clearly notices {some(unclear)}.")
        if few:
            sentences.append(f"There are too few independent pairs of {some(few)} to tell.")
        if len(missed) < len(tasks):
            which = "Each other" if missed else "Every"
            sentences.append(f"{which} task is clearly noticed by some model or probe.")
        if warned := [task for task in tasks if any(control_warnings(studies, task))]:
            sentences.append(f"There are warnings on {some(warned)}.")
        section.findings.append(" ".join(sentences))
    if studies.stress.tests:
        hurt = distinct(filter(is_above, studies.stress.overall("accuracy_drop")), "test")
        section.findings.append(
            f"Some model is clearly hurt by {some(hurt)}."
            if hurt
            else "No stress test is shown to lower a model's accuracy on the same rows."
        )
    for results in studies.interventions:
        section.elements.append(interventions.verdict_table(results))
        section.findings.append(interventions.finding(results))
    return section


def _figures(studies: Studies, task: str) -> list[Measurement]:
    figures = [model.by_task.get(task) for model in studies.language_models]
    for encoder in studies.main_encoders:
        figures += [encoder.chosen.get(task), *encoder.select("test_set", test=task)]
    return list(filter(None, figures))
