"""The page in Chromium. Each test opens a copy that has no other file beside it."""

import re
import shutil
import subprocess
from pathlib import Path

import datasets
import pytest
from playwright.sync_api import expect, sync_playwright
from report_support import figure, made_up_run, nearly_by_heart, preferred_run, table
from support import ROOT, stored_rows

import syntactic_anomalies as sa
from syntactic_anomalies.anomalies import PAPER_ANOMALIES

pytestmark = pytest.mark.slow

STORED = ROOT / "tests/formats"
MARKUP = "<img src=x onerror=\"document.title='ran'\"></script>"
MISTAKES = "Every test sentence that a probe got wrong"
# Whatever sticks out of the window or of its own box, or could scroll inside the page.
CUT = """() => [...document.querySelectorAll("body *")].filter(element => {
    if (!element.checkVisibility() || element.matches("option, input, select")) return false;
    const isTall = element.scrollHeight > element.clientHeight + 1;
    return element.getBoundingClientRect().right > document.documentElement.clientWidth + 1
        || element.matches("td, th") && element.scrollWidth > element.clientWidth + 1
        || isTall && getComputedStyle(element).overflowY !== "visible";
}).map(element => element.outerHTML.slice(0, 150))"""


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page. The test fails if it asks for another file, or if its script fails."""
    contexts, faults = [], []

    def show(path, width=1280, **options):
        (tmp_path / "alone").mkdir(exist_ok=True)
        copy = shutil.copy(path, tmp_path / "alone/page.html")
        viewport = {"width": width, "height": 900}
        contexts.append(browser.new_context(viewport=viewport, offline=True, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        own = ("data:", copy.parent.as_uri())
        page.on("request", lambda asked: asked.url.startswith(own) or faults.append(asked.url))
        page.goto(copy.as_uri())
        return page

    yield show
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture(scope="module")
def marked_up_run(dataset, tmp_path_factory):
    """It has markup in the clean sentences, and in the names of the folder and the encoder."""
    names = [*PAPER_ANOMALIES, "clean"]
    tasks = {name: datasets.load_dataset(str(dataset), name) for name in names}
    tasks["clean"] = tasks["clean"].map(lambda row: {"sentence": row["sentence"] + MARKUP})
    encoder = {"<b>mine": lambda sentences: nearly_by_heart(sentences, ending=MARKUP)}
    trainer = sa.ProbeTrainer(encoder, tasks, probe="logreg", data_source=dataset)
    trainer.train()
    return trainer.save(tmp_path_factory.mktemp("marked") / "<b>run")


@pytest.fixture(scope="module")
def several_runs(full_run, tmp_path_factory):
    """Every kind of run, old and new, on one page. A published copy has no predictions to show."""
    stored = sorted(set(STORED.glob("*-results-*")) - set(STORED.glob("*-published")))
    return sa.report([full_run, *stored], out=tmp_path_factory.mktemp("several"))


def titled(page, title):
    return page.locator("details.table").filter(has=page.locator("summary", has_text=title)).first


def shown_rows(found):
    rows = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    return found.locator("tbody tr:visible").evaluate_all(rows)


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")


def test_search_finds_and_highlights_whole_words_of_the_sentences(show, tmp_path):
    sentences = [
        *("One dog barks.", "One dog bark."),
        *("Someone phones.", "Someone phone."),
        *("The one (a+b) isn’t née Lee.", "The one (a+b) aren’t née Lee."),
        *("彼は猫を見た。", "彼は猫が見た。"),
    ]
    run = made_up_run(tmp_path / "run", [figure(0.9, "bert", "task")], sentences)
    found = titled(show(sa.report(run, out=tmp_path)), MISTAKES)

    def search(words):
        found.get_by_label("Words").fill(words)
        return [row[4] for row in shown_rows(found)], found.locator(".found").all_text_contents()

    assert search("one") == ([sentences[0], sentences[4]], ["One", "One", "one", "one"])
    expect(found.locator("output")).to_have_text("2 of 4 rows")
    assert search("DOG one") == ([sentences[0]], ["One", "dog"] * 2)
    assert search("isn't (a+b)")[0] == search("née")[0] == [sentences[4]]
    assert search("猫が") == ([sentences[6]], ["猫", "が"])
    # Neither a part of a word nor another column is found.
    assert search("n")[0] == search("on")[0] == search("miss")[0] == search("task")[0] == []
    assert search("") == (sentences[::2], [])
    assert found.locator("mark").all_text_contents()[:2] == ["barks", "bark"]


def test_kind_and_task_filter_apart_and_markup_stays_text(show, marked_up_run):
    page = show(marked_up_run / "report.html")
    found = titled(page, MISTAKES)
    rows = table(marked_up_run / "report_files", "*-probe-got-wrong")
    for kind, task in (("miss", ""), ("miss", "verb_ob"), ("false alarm", "verb_ob")):
        found.get_by_label("Kind").select_option(kind)
        found.get_by_label("Task").select_option(task)
        wanted = [row for row in rows if row["kind"] == kind and task in row["task"]]
        assert 0 < len(wanted) < len(rows)
        assert [row[4] for row in shown_rows(found)] == [row["normal"] for row in wanted]
    unfold(page)
    found = titled(page, "Every unperturbed sentence that a probe flagged")
    found.get_by_label("Words").fill("onerror")
    assert (hits := shown_rows(found)) and all(row[4].endswith(MARKUP) for row in hits)
    assert page.locator("img[onerror], b").count() == 0 and page.title().endswith("<b>run")


def test_marks_are_the_datasets_spans(show, marked_up_run, dataset):
    spans = {
        (task, row["sentence"]): [
            row["sentence"][start:end]
            for start, end in zip(row["span_starts"], row["span_ends"], strict=True)
        ]
        for task in PAPER_ANOMALIES
        for row in stored_rows(dataset)[task, "test"]
    }
    found = titled(show(marked_up_run / "report.html"), MISTAKES)
    found.get_by_label("Kind").select_option("miss")
    marks = found.locator("tr:visible .sentence").evaluate_all("""cells => cells.map(cell => [
        cell.parentElement.cells[0].textContent, cell.textContent,
        [...cell.querySelectorAll("mark")].map(mark => mark.textContent)])""")
    assert len(marks) > 8 and all(spans[task, text] == own for task, text, own in marks)


def test_after_back_the_list_matches_the_box(show, marked_up_run, tmp_path):
    page = show(marked_up_run / "report.html")
    found = titled(page, MISTAKES)
    found.get_by_label("Words").fill("the")
    found.get_by_label("Kind").select_option("miss")
    rows, count = shown_rows(found), found.locator("output").inner_text()
    (tmp_path / "alone/other.html").write_text("Another page.")
    page.goto((tmp_path / "alone/other.html").as_uri())
    page.go_back()
    expect(found.get_by_label("Words")).to_have_value("the")
    expect(found.locator("output")).to_have_text(count)
    assert shown_rows(found) == rows and " of " in count


def test_every_plot_and_table_downloads_from_the_lone_page(show, tmp_path):
    # One CSV file is larger than the 2 MB that a browser allows in an address bar.
    sentences = [f"{'Long ' * 100}sentence {n // 2}{'s' * (n % 2)}." for n in range(6200)]
    run = made_up_run(tmp_path / "run", [figure(0.9, "bert", "task")], sentences)
    page = show(sa.report(run, out=tmp_path, format="pdf"))
    assert page.locator("figure, details.table").filter(has_not=page.locator("a")).count() == 0
    unfold(page)
    saved = {}
    for link in page.locator("a[download]").all():
        with page.expect_download() as started:
            link.click()
        saved[started.value.suggested_filename] = started.value.path().read_bytes()
    files = (tmp_path / "report_files").glob("[0-9]*")
    assert saved == {path.name: path.read_bytes() for path in files}
    assert max(map(len, saved.values())) > 2**21


def test_search_reaches_every_failed_pair_and_shades_its_words(show, tmp_path):
    halves = [(f"The cat{n} is here.", f"The cat{n} be here.") for n in range(1700)]
    halves.append((f"These eggplants are {MARKUP}.", f"These eggplants be {MARKUP}."))
    models = {"one": {"is": 4, "are": 2}, "other": {"is": 5, "are": 2.5}}
    run = preferred_run(tmp_path / "run", {"task": halves}, models)
    page = show(sa.report(run, out=tmp_path), 390)
    found = titled(page, "Every pair that a language model got wrong")
    expect(found.locator("output")).to_have_text("3,402 rows")
    assert len(shown_rows(found)) == 5 and "eggplants" not in found.locator("tbody").text_content()
    found.get_by_label("Words").fill("eggplants")
    expect(found.locator("output")).to_have_text("2 of 3,402 rows")
    assert [row[1:4] for row in shown_rows(found)] == [
        ["other", "“are”, against “be”", "1.50 "],
        ["one", "“are”, against “be”", "1.00 "],
    ]
    words = found.locator("tr:visible .sentence").first.locator("span[title]")
    looks = """words => words.slice(0, 3).map(word => [word.textContent, word.title,
        getComputedStyle(word).fontWeight, getComputedStyle(word).backgroundColor])"""
    assert words.evaluate_all(looks) == [
        ["These", "-1.00 nats", "400", "rgba(0, 0, 0, 0)"],
        ["eggplants", "-1.00 nats", "400", "rgba(0, 0, 0, 0)"],
        ["are", "-2.50 nats", "700", "rgba(220, 38, 38, 0.5)"],
    ]
    assert page.locator("img[onerror]").count() == 0 and page.evaluate(CUT) == []
    assert len(table(tmp_path / "report_files", "*-model-got-wrong")) == 3402


@pytest.mark.parametrize("width", [390, 1280])
def test_the_first_screen_has_the_navigation_the_answer_and_one_plot(
    show, full_run, tiny_model, tmp_path, width
):
    # A tiny model's name is a temporary path of any length, so it gets one like the Hub's.
    html = (full_run / "report.html").read_text(encoding="utf-8")
    html = html.replace(str(Path(tiny_model()).parent), "some-organisation")
    (tmp_path / "report.html").write_text(html, encoding="utf-8")
    page = show(tmp_path / "report.html", width)
    assert page.locator("nav").bounding_box()["y"] < 80
    (plot,) = page.locator("header img").all()
    expect(page.locator(".summary > p")).to_be_in_viewport(ratio=1)
    expect(plot).to_be_in_viewport(ratio=0.6)
    assert page.locator("header table").count() == 0
    assert "Pair accuracy" in page.locator("header dt:visible").all_text_contents()
    assert page.evaluate("document.documentElement.scrollHeight") < 12_000
    if width < 400:
        page.locator("nav summary").click()
    page.locator("nav").get_by_text("Controls", exact=True).click()
    section = page.locator("section", has=page.get_by_role("heading", name="Controls"))
    expect(section.locator(".answer").first).to_be_in_viewport()
    assert section.locator("table:visible").count() == 0
    section.locator(".more > summary").click()
    assert section.locator("table:visible").count() == 2


def test_a_long_table_says_what_it_hides_and_prints_whole(show, tmp_path):
    sentences = [f"Sentence{n // 2}end {'break' if n % 2 else 'holds'}." for n in range(652)]
    run = made_up_run(tmp_path / "run", [figure(0.9, "bert", "task")], sentences)
    page = show(sa.report(run, out=tmp_path), color_scheme="dark")
    found = titled(page, MISTAKES)
    assert len(shown_rows(found)) == 5
    printed = page.pdf(format="A4")
    assert len(shown_rows(found)) == 5 and page.locator(".more[open]").count() == 0
    found.get_by_role("button", name="Show all 326 rows").click()
    assert len(shown_rows(found)) == 326
    if shutil.which("pdftotext") is None:
        pytest.skip("needs pdftotext on PATH")
    text = subprocess.run(["pdftotext", "-", "-"], input=printed, capture_output=True).stdout
    assert len(set(re.findall(rb"Sentence\d+end", text))) == 326
    assert b"adjusted p" in text and b"Show all" not in text  # The first is in a folded table.


@pytest.mark.parametrize(
    ("width", "media"), [(390, "screen"), (768, "screen"), (1280, "screen"), (680, "print")]
)
def test_nothing_is_cut_in_a_report_over_several_runs(show, several_runs, width, media):
    page = show(several_runs, width)
    page.emulate_media(media=media)
    unfold(page)
    assert page.evaluate(CUT) == []
    widths = "cells => cells.map(c => c.clientWidth / parseFloat(getComputedStyle(c).fontSize))"
    assert min(page.locator(".sentence:visible").evaluate_all(widths)) > (20 if width < 400 else 12)
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    titles = page.locator("h2").all_text_contents()
    # A run of `intervene` adds a summary of its swaps, and one of its erasures.
    added = sum(title.startswith(("Swaps (", "Erasure (")) for title in titles)
    assert titles[0] == "What was tested" and page.locator(".summary").count() == 5 + added
    assert page.locator("section").filter(has_not=page.locator(".answer")).count() == 0
    assert {"Layers", "Controls", "At which word", "Preference", "Error slices"} < set(titles)
    assert page.evaluate("[...document.querySelectorAll('nav a')].map(a => a.textContent)") == (
        page.evaluate("""[...document.querySelectorAll("nav a")].map(
            a => document.querySelector(`${a.hash} h2`).textContent)""")
    )


def test_twelve_encoders_fold_and_fit_a_phone(show, tmp_path, monkeypatch):
    monkeypatch.setattr("syntactic_anomalies.reporting.exports.drawn", lambda *_: b"<svg/>")
    names = [f"a-laboratory/{'W' * n}multilingual-MiniLM-L12-v2" for n in range(12)]
    figures = [
        figure(0.9, name, task, analysis)
        for name in names
        for task in PAPER_ANOMALIES
        for analysis in ("detection", "transfer", "random_weights")
    ]
    page = show(sa.report(made_up_run(tmp_path / "run", figures), out=tmp_path), 390)
    transfer = page.locator("section", has=page.get_by_role("heading", name="Transfer", exact=True))
    assert transfer.locator(".parts > details > summary").all_text_contents() == names
    transfer.locator(".more > summary").click()
    assert transfer.locator("figure:visible").count() == 0
    transfer.get_by_text(names[3], exact=True).click()
    assert transfer.locator("figure:visible").count() == 1
    unfold(page)
    assert page.evaluate(CUT) == []


def test_the_dark_theme_is_for_screens_only(show, marked_up_run):
    def is_light(page):
        style = page.evaluate(
            "(s => [s.backgroundColor, s.color])(getComputedStyle(document.body))"
        )
        paper, ink = (int(re.search(r"\d+", colour)[0]) for colour in style)
        is_inverted = page.evaluate("getComputedStyle(document.images[0]).filter") != "none"
        assert abs(paper - ink) > 180 and is_inverted == (ink > paper)
        return paper > ink

    assert is_light(show(marked_up_run / "report.html"))
    page = show(marked_up_run / "report.html", color_scheme="dark")
    assert not is_light(page)
    page.emulate_media(media="print")
    assert is_light(page)
