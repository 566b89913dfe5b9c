"""Plots and tables as files for a paper."""

import re
import shutil
import subprocess

import pytest
from report_support import figure, made_up_run

import syntactic_anomalies as sa
from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import Marked, Number, ResultTable
from syntactic_anomalies.reporting.exports import drawn
from syntactic_anomalies.reporting.latex import to_latex

SIGNS = r"[1] 50% & $x_1^2$ #3 {a} ~ <b> a|b \input{secret} --seed"


def run(program, *arguments, **options):
    if shutil.which(program) is None:
        pytest.skip(f"needs {program} on PATH")
    done = subprocess.run([program, *arguments], capture_output=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-1500:]
    return done.stdout.decode(errors="replace")


def compiled(folder, body, packages="booktabs"):
    """The log, and the text that a reader sees."""
    start = rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}"
    (folder / "paper.tex").write_text(rf"{start}{body}\end{{document}}", encoding="utf-8")
    log = run("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex", cwd=folder)
    return log, run("pdftotext", "-layout", "paper.pdf", "-", cwd=folder)


@pytest.mark.slow
def test_every_plot_and_table_of_a_study_goes_into_a_paper(full_run, tmp_path, cli):
    code, _, _ = cli("report", full_run, "--out", tmp_path, "--format", "pdf", "--format", "tex")
    files = tmp_path / "report_files"
    names = {
        end: sorted(p.stem for p in files.glob(f"*.{end}")) for end in ("svg", "pdf", "csv", "tex")
    }
    assert code == 0 and names["svg"] == names["pdf"] and names["csv"] == names["tex"]
    assert len(names["pdf"]) > 4 and len(names["tex"]) > 12
    for plot in files.glob("*.pdf"):
        content = plot.read_bytes()
        assert float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", content)[1]) == pytest.approx(
            218, abs=1
        )
        assert b"/Subtype /Image" not in content and b"/Type3" not in content
    body = "".join(rf"\includegraphics{{{name}.pdf}}\par" for name in names["pdf"])
    body += "".join(rf"\input{{{name}.tex}}" for name in names["tex"])
    log, text = compiled(files, body, "booktabs,graphicx")
    assert "Overfull \\vbox" not in log and "Float too large" not in log
    assert re.search(r"\[4\d\.\d, 5\d\.\d\]", text) and "[50.0, 50.0]" not in text
    assert "layer" in text and "RoBERTa-large" in text


def test_users_text_stays_text_in_latex(tmp_path):
    rows = [
        [SIGNS[:24], Marked(SIGNS[24:] + " broken", [(len(SIGNS) - 23, len(SIGNS) - 17)])],
        ["*star", Marked("one\n\ntwo 語")],
        ["[x]", Number("-1.5", -0.015, -0.02, 0.01, "[-2.0, +1.0]")],
    ]
    latex = to_latex(ResultTable("a\n\\undefined", ["{0} %", "a long header that wraps &"], rows))
    assert r"\textbf{broken}" in latex and r"\toprule" in latex
    _, text = compiled(tmp_path, latex)
    # The default font draws an underscore as a line, and a tilde and a caret as accents.
    for shown in ("[1] 50% & $x", "#3 {a}", "<b>", r"\input{secret} --seed", "{0} %", "one two"):
        assert shown in text
    assert "[U+8A9E]" in text and "−1.5" in text and "star" in text and "[x]" in text


def test_any_character_compiles_and_a_long_table_loses_no_row(tmp_path):
    characters = "".join(map(chr, [*range(0x250), *range(0x2000, 0x2130), 0x416, 0x5D0, 0x1F600]))
    rows = [[f"row{n}.", characters[n : n + 1]] for n in range(len(characters))]
    log, text = compiled(tmp_path, to_latex(ResultTable("", ["number", "character"], rows)))
    assert len(set(re.findall(r"row\d+\.", text))) == len(rows) and "Overfull \\vbox" not in log


def test_a_pdf_that_lacks_a_names_characters_says_so():
    (plot,) = plots.bars("Mine", ["日本語"], {"a": [figure(0.7, "a", "b")]}, axis="")
    assert "日本語" in drawn(plot, "svg", {}).decode()
    with pytest.warns(UserWarning, match="“Mine” shows boxes"):
        drawn(plot, "pdf", {})


def test_a_plot_too_tall_for_a_page_is_split_and_keeps_every_bar():
    tasks = [f"task{n}" for n in range(67)]
    series = {f"lab/model{n}": [figure(0.7, "a", task) for task in tasks] for n in range(2)}
    figures = [plot.draw({}) for plot in plots.bars("", tasks, series, axis="")]
    assert sum(len(each.axes[0].patches) for each in figures) == 2 * 67
    assert max(each.get_figheight() for each in figures) < 8.5


def test_an_unknown_format_is_refused_and_a_new_report_leaves_no_stale_file(tmp_path):
    folder = made_up_run(tmp_path / "run", [figure(0.7, "bert", "a")])
    with pytest.raises(sa.InputError, match="Choose from: pdf, tex"):
        sa.report(folder, out=tmp_path, format="png")
    sa.report(folder, out=folder, format=["pdf", "tex"])
    assert list(folder.glob("report_files/*.tex"))
    made_up_run(folder, [figure(0.8, "bert", "a")])
    assert not list(folder.glob("report_files/*"))


def by_length(sentences):
    return [-float(len(sentence)) for sentence in sentences]


PAIRS = [(f"Dog {n} runs.", f"Dog {n} runses.") for n in range(8)]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_later_run_keeps_the_exports_and_what_the_user_put_beside_them(tmp_path):
    out, models = tmp_path / "run", {"one": by_length}
    sa.prefer(models, data=PAIRS, out=out)
    sa.report(out, out=out, format="tex")
    page, caption = out / "report.html", out / "report_files/caption.txt"
    caption.write_text("Mine.")
    page.write_text(page.read_text() + "<!-- as it was -->")
    sa.prefer(models, data=PAIRS, out=out)
    assert page.read_text().endswith("<!-- as it was -->")
    sa.prefer({"another": by_length}, data=PAIRS, out=out, append=True)
    assert "another" in page.read_text() and caption.read_text() == "Mine."
    assert any("another" in table.read_text() for table in out.glob("report_files/*.tex"))
