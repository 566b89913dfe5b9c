"""The report on `intervene`, from planted figures."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from report_support import figure, made_up_run, table, told

import syntactic_anomalies as sa
from syntactic_anomalies.cli.runs import show_results
from syntactic_anomalies.reporting.exports import drawn
from syntactic_anomalies.reporting.interventions import erasure, maps
from syntactic_anomalies.reporting.interventions.terminal import intervention_tables
from syntactic_anomalies.reporting.studies import Studies
from syntactic_anomalies.results.findings import compared_and_judged
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import CHANCE, ZERO, Key, select
from syntactic_anomalies.results.samples import Null
from syntactic_anomalies.results.storage import (
    INTERVENTION_RESULTS,
    read_results,
    read_runs,
    write_results,
)

CLAIMS = [
    {"analysis": "intervention", "metric": "accuracy", "against": "half"},
    {"analysis": "intervention", "metric": "log_odds_ratio", "against": "zero", "subset": "all"},
    {"analysis": "erasure", "metric": "probe_accuracy", "against": "half"},
]
POSITIONS = ["cue", "before_answer"]
USED = {"state": 4, "probe": 3, "das": 6, "das_control": 2, "random": 0}


class Run:
    """Every value has noise of 0.1 that sums to zero, so each mean is the planted one."""

    def __init__(self, items=100):
        self.log, self.items, self.models, self.tasks = ResultLog(), items, {}, {}

    def _key(self, analysis, task, model, step, **about):
        name = model if step is None else f"{model}@step{step}"
        series = {} if step is None else {"series": model, "step": step}
        self.models.setdefault(name, {"method": "sum", "depth": 3, **series, **about})
        return Key(analysis=analysis, encoder=name, step=step, test=task, split="test")

    def _add(self, key, values, null):
        if self.items < 10:
            self.log.add_value(key, np.mean(values), n=self.items)
        else:
            self.log.add_mean(key, values, range(self.items), null=null)

    def _size(self, key, size, versus=None):
        self._add(key, size + np.resize([0.1, -0.1], self.items), versus and Null(versus))

    def _rate(self, key, share, is_tested=True):
        right = np.arange(self.items) < round(share * self.items)
        self._add(key, right, Null(CHANCE, 0.5) if is_tested else None)

    def swap(self, task="agree", sizes=USED, accuracy=0.9, model="lm", step=None, **more):
        """A swap works at the cue in layer 1, and then before the answer. A probe reads both."""
        cue, layers = more.pop("cue", "cat"), more.pop("layers", (1, 2, 3))
        key = self._key("intervention", task, model, step, **more)
        about = self.models[key.encoder]
        positions = POSITIONS if about["method"] == "sum" else [*POSITIONS, "answer"]
        best = {layer: positions[0 if layer == 1 else -1] for layer in layers}
        chosen = {str(layer): position for layer, position in best.items()}
        about.setdefault("chosen_positions", {})[task] = dict.fromkeys(sizes, chosen)
        example = [
            {"text": text, "answer": answer, "rest": "", "ends": [len(text) - 5, len(text)]}
            for text, answer in ((f"The {cue} here", " is"), (f"The {cue}s here", " are"))
        ]
        classes = ["singular", "plural"] if "probe" in sizes else None
        counts = {"test": self.items}
        self.tasks[task] = {
            "positions": POSITIONS,
            "classes": classes,
            "counts": counts,
            "example": example,
        }
        self._rate(key, accuracy)
        effect = replace(key, metric="log_odds_ratio")
        self._size(replace(effect, probe="text", subset="whole_text"), 5)
        cells = [{"layer": layer, "subset": name} for layer in layers for name in positions]
        for name, size in sizes.items():
            self._size(replace(effect, probe=name), size, ZERO)
            for cell in cells:
                is_best = best[cell["layer"]] == cell["subset"]
                self._size(replace(effect, probe=name, **cell), size if is_best else 0)
            controls = {"das": ["random", "das_control"], "das_control": [], "random": []}
            for control in controls.get(name, ["random"]):
                change = replace(key, metric="log_odds_ratio_change", probe=name, versus=control)
                self._size(change, size - sizes[control], control)
        for cell in cells if classes else []:
            share = 0.55 if cell == {"layer": 1, "subset": "before_answer"} else 0.95
            self._rate(replace(key, metric="probe_accuracy", probe="probe", **cell), share, False)
        return self

    def erase(self, changes, shuffled=0.0, probe=(0.9, 0.5), model="lm", step=None):
        """`changes[erased][scored]` is that of the margin. Pair accuracy never changes."""
        for task in changes:
            key = self._key("erasure", task, model, step)
            self._rate(replace(key, metric="pair_accuracy"), 0.9, False)
            self._size(replace(key, metric="margin"), 5)
            key = replace(key, layer=2, train=task)
            for when, share in zip(("before", "after"), probe, strict=True):
                self._rate(
                    replace(key, metric="probe_accuracy", probe="logreg", subset=when), share
                )
            self._changes(replace(key, probe="shuffled", versus="unedited"), shuffled, -0.1)
            for erased, own in changes.items():
                key, size = replace(key, probe="leace", train=erased), own.get(task, 0)
                self._changes(replace(key, versus="unedited"), size, -0.7)
                self._changes(replace(key, versus="shuffled"), size - shuffled, -0.6)
        return self

    def _changes(self, key, margin, damage):
        for metric, size in (("margin", margin), ("pair_accuracy", 0), ("log_prob", damage)):
            self._size(replace(key, metric=f"{metric}_change"), size, key.versus)

    def write(self, out):
        manifest = {
            "command": None,
            "settings": {},
            "dataset": {"fingerprint": "", "demo_data": False, "sources": ["made up"]},
            "encoders": self.models,
            "notes": [],
            "intervals": "closed form",
            "claims": CLAIMS,
            "swaps": self.tasks,
        }
        write_results(out, INTERVENTION_RESULTS, self.log.results(manifest))
        return out


@pytest.fixture
def opening(tmp_path):
    return lambda run: " ".join(told(run.write(tmp_path / "run"))[0])


def results_of(folder):
    return Studies.of(compared_and_judged(read_runs([folder]))).interventions[0]


def test_a_use_is_set_beside_the_places_that_are_only_read(opening):
    text = opening(Run().swap())
    assert text.startswith("On agree, lm uses the probe's direction and the DAS direction.")
    assert "by +3.00 nats [+2.98, +3.02] in the mean over layers 1 to 3, against +0.00" in text
    assert "is at cue (“cat/cats”) in layer 1; at before_answer (“here”) in layers 2 and 3." in text
    # The cue in the last layer is read too, but no model could use it.
    assert (
        "at 4 places that can reach the answer. At 1 of them it is 95.0% right, yet swapping"
        in text
    )
    assert "A tuned probe reads" in text and "of another probe, with a fixed penalty," in text
    assert text.endswith("whole text's effect): at cue (“cat/cats”) in layer 2.")


@pytest.mark.parametrize(
    ("sizes", "accuracy", "outcome"),
    [
        ({"das": 6, "das_control": 6, "random": 0}, 0.9, "not clearly above its control"),
        ({"das": 5, "das_control": 8, "random": 0}, 0.9, "clearly below its control"),
        ({"probe": 1, "random": 2}, 0.9, "clearly below random"),
        ({"probe": 2, "random": 2}, 0.9, "not clearly above random"),
        ({"probe": 0, "random": -1}, 0.9, "not clearly above zero"),
        ({"probe": 2, "random": 0}, 0.5, "moves the answer, but the task is not clearly done"),
    ],
)
def test_a_use_needs_the_task_and_every_control(sizes, accuracy, outcome, opening, tmp_path):
    text = opening(Run().swap(sizes=sizes, accuracy=accuracy))
    assert text.startswith("On agree, lm is not shown to use any") and "best place" not in text
    assert results_of(tmp_path / "run").swaps[0].outcome(next(iter(sizes))) == outcome


def test_the_whole_state_shows_no_use_of_a_direction(opening):
    text = opening(Run().swap(sizes={"state": 4, "random": 0}))
    assert "is clearly moved by a swap of the whole state" in text
    assert "uses" not in text and "probe" not in text


def test_a_lone_cue_is_no_best_place_and_is_not_blamed_at_the_last_layer(opening, monkeypatch):
    monkeypatch.setitem(globals(), "POSITIONS", ["cue"])
    text = opening(Run().swap(sizes={"probe": 0.2, "random": 0}))
    assert "best place" not in text and text.endswith("at cue (“cat/cats”) in layers 1 and 2.")


def test_few_items_give_no_claim(opening, tmp_path):
    text = opening(Run(items=4).swap().erase({"a": {"a": -3}, "b": {}}))
    assert "too few items to judge" in text and "too few pairs to judge" in text
    assert not any(claim in text for claim in ("clear", "almost nothing", "best place"))
    assert "too few for intervals" in sa.report(tmp_path / "run", out=tmp_path).read_text("utf-8")


def test_the_maps_share_a_scale_and_name_the_words_of_a_masked_model(tmp_path):
    run = Run().swap(cue="$<i>^$", method="pll", layers=(1, 3)).write(tmp_path / "run")
    results = results_of(run)
    (plot,) = maps.drawn(results, results.swaps[0], results.swaps[0].swapped)
    reading, *swaps = (axes.collections[0] for axes in plot.draw({}).axes[:6])
    np.testing.assert_allclose(reading.get_array(), [[95, 95], [55, 95], [95, 95]])
    np.testing.assert_allclose(swaps[0].get_array(), [[4, 0], [0, 0], [0, 4]], atol=1e-9)
    assert [mesh.get_clim() for mesh in swaps] == [pytest.approx((-6, 6))] * 5
    texts = set(ElementTree.fromstring(drawn(plot, "svg", {})).itertext())
    assert {"cue: $<i>^$/$<i>^$s", "answer: [mask]", "3"} <= texts


def test_the_use_appears_where_it_stays(opening, tmp_path):
    run = Run()
    for step, size, accuracy in ((0, 1, 0.5), (10, 2, 0.9), (20, 0, 0.9), (30, 2, 0.9), (40, 3, 1)):
        run.swap(sizes={"probe": size, "random": 0}, accuracy=accuracy, step=step)
        run.erase({"a": {}}, step=step)
    assert (
        "Over 5 checkpoints of lm, on agree the model uses the probe's direction from step 30. It "
        "had used the probe's direction (first at step 10) before, with a lapse."
    ) in opening(run)
    early = select(results_of(tmp_path / "run").run.measurements, step=10)
    assert {m["layer"] for m in early if "verdict" in m} == {None}
    assert {"Use during training", "Erasure during training"} <= set(told(tmp_path / "run")[1])


def test_no_effect_is_said_with_its_bounds(opening):
    text = opening(Run().erase({"a": {}, "b": {}}))
    assert text.startswith(
        "In lm, erasing a at layer 2 has no clear effect on the preference. Against shuffled "
        "erasers, it changes the margin (5.00 nats unedited) by +0.00 nats [-0.02, +0.02]"
    )
    assert "on another, in 2 cases: against shuffled erasers, the intervals lie within" in text
    assert "incomplete" not in text and "nothing to erase" not in text


def test_an_effect_comes_with_its_damage(opening):
    own, other = opening(Run().erase({"a": {"a": -2, "b": -1}, "b": {}})).split("erasing one task")
    assert own.startswith("In lm, erasing a at layer 2 clearly lowers the margin.")
    assert "1 of 2 cases." in other and "On b, erasing a at layer 2 clearly lowers the" in other
    assert all("log-probability by -0.70 nats [" in text for text in (own, other))


@pytest.mark.parametrize(
    ("change", "shuffled", "reason"),
    [
        (-1, -1, "clear only against the unedited model"),
        (0, 1, "clear only against shuffled erasers"),
        (-1, -2, "clear in both comparisons, but with opposite signs"),
        (-1, -0.975, "clear only against the unedited model, after correcting for many tests"),
    ],
)
def test_an_effect_needs_one_sign_against_both_controls(change, shuffled, reason, opening):
    text = opening(Run().erase({"a": {"a": change}, "b": {"a": change}}, shuffled))
    assert "has no clear effect" in text and "clearly" not in text
    assert f"Against the unedited model, it changes the margin by {change:+.2f} nats" in text
    assert f"({reason})" in text and f"of those, a change is {reason}" in text


def test_erasures_are_told_in_proportion(opening):
    text = opening(Run().erase({"a": {"a": -0.1}, "b": {}, "c": {}, "d": {}}, probe=(0.95, 0.52)))
    assert "The largest change against the unedited model is 2.0% of the margin." in text
    assert "A fresh probe's accuracy is 95.0% before erasing and 52.0% after." in text


def test_a_change_has_the_same_name_and_figure_in_the_terminal_and_the_report(tmp_path):
    results = results_of(Run().erase({"a": {"a": -2}}, shuffled=-0.5).write(tmp_path / "run"))
    for shown in (intervention_tables(results)[0], erasure.table(results, results.erasures, "")):
        names = [name.replace("\n", " ") for name in shown.header]
        cells = dict(zip(names, shown.rows[0], strict=True))
        assert cells["change against the unedited model"].text == "-2.00"
        assert cells["change against shuffled erasers"].text == "-1.50"


@pytest.mark.parametrize("tasks", ["a", "abcd"])
@pytest.mark.parametrize(
    ("layers", "said"),
    [
        ((1,), "(only layer 1 of 3 was swapped)"),
        ((1, 3), "(only layers 1 and 3 of 3 were swapped)"),
    ],
)
def test_the_headline_says_if_only_some_layers_were_swapped(tasks, layers, said, opening):
    run = Run()
    for task in tasks:
        run.swap(task, layers=layers)
    assert opening(run).split(". ")[0].endswith(said)


def test_das_below_its_control_is_said_to_be_so(opening):
    text = opening(Run().swap(sizes={"das": 5, "das_control": 8, "random": 0}))
    assert "DAS is clearly below its control (+5.00 against +8.00 nats)" in text


def test_a_swap_that_is_nowhere_small_may_matter_at_each_place(opening):
    text = opening(Run().swap(sizes={"probe": 3, "random": 0}, layers=(1,)))
    assert "by +3.00 nats [+2.98, +3.02] at layer 1, against" in text
    assert "may matter at each of them: its interval reaches 10% of the whole text's" in text


@pytest.mark.parametrize("tasks", ["a", "abcd"])
@pytest.mark.parametrize(
    ("probe", "said"), [((0.9, 0.8), "was incomplete"), ((0.5, 0.5), "nothing to erase")]
)
def test_a_doubtful_erasure_is_named(tasks, probe, said, opening):
    assert said in opening(Run().erase({task: {} for task in tasks}, probe=probe))


def test_effects_on_other_tasks_are_a_family_of_their_own(tmp_path):
    run = Run().erase({task: {task: -0.04} for task in "abcd"}).write(tmp_path / "run")
    tested = [m for m in results_of(run).run.measurements if "verdict" in m]
    assert not select(tested, probe="shuffled")
    own = [m for m in tested if m["train"] == m["test"]]
    least = min((m["verdict"] for m in own), key=lambda verdict: verdict.p_value)
    assert least.adjusted_p_value / least.p_value == pytest.approx(2 * len(own))


def test_many_tasks_are_counted_in_a_terminal(tmp_path, capsys):
    run = Run().swap("failed", accuracy=0.5).swap("plain", {"state": 1, "random": 0})
    for task in "abc":
        run.swap(task)
    folder = run.erase({"a": {"a": -2}, "b": {}, "c": {}, "d": {}}).write(tmp_path / "run")
    show_results(read_results(folder), folder)
    shown = " ".join(capsys.readouterr().out.split())
    assert "+5.00 +4.00* +3.00* +6.00* +2.00 +0.00" in shown
    assert "It uses the probe's direction on 3 of 4 and the DAS direction on 3 of 4." in shown
    assert "not shown to use any direction on failed." in shown
    assert (
        "clearly lowers the margin for a (1 of 4 cases, -2.00 nats against shuffled erasers)"
        in shown
    )
    assert "no clear effect on the preference on that task, for b, c and d: against" in shown


def test_a_page_of_mixed_runs_keeps_nats_as_nats_and_text_as_text(tmp_path):
    run = Run().swap(sizes={"probe": 3, "random": 0}, cue="=<b>").erase({"a": {}, "b": {}})
    folders = [run.write(tmp_path / "edits"), made_up_run(tmp_path / "p", [figure(0.9, "e", "a")])]
    page = sa.report(folders, out=tmp_path, format=["tex"]).read_text(encoding="utf-8")
    assert "“edits”: On agree, lm uses" in page and "=<b>" not in page
    assert ">+3.00 <small>" in page.partition("All significance tests of interventions (nats)")[2]
    assert "What did the analysis" not in page and "300.0" not in page
    cell = table(tmp_path / "report_files", "the-cells-of-the-maps-nats-agree-lm-edits")[0]
    assert cell["word"] == "'=<b>/=<b>s" and float(cell["probe ci_low"]) == pytest.approx(
        2.98, 0.01
    )
    assert "“edits”: Some model uses a direction on agree." in told(*folders)[1]["Task by task"][1]
