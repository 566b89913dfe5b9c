"""What the options that describe a file mean for `score` and for a run's conditions."""

import pytest

import syntactic_anomalies as sa

ONE_TASK = {"config": "mod_noun", "probe": "logreg", "analysis": "detection"}


@pytest.fixture(scope="module")
def results(dataset, tmp_path_factory):
    return sa.probe("bow", data=dataset, out=tmp_path_factory.mktemp("run") / "out", **ONE_TASK)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,text\n7,Owls hunt mice. Frogs croak.\n8,\n9,Rain fills the barrel.\n"),
        ("a.csv", "id,text\n7,Owls hunt mice. Frogs croak.\n,\n9,Rain fills the barrel.\n"),
        ("a.txt", "Owls hunt mice. Frogs croak.\n\nRain fills the barrel.\n"),
    ],
)
def test_each_scored_sentence_names_its_record(results, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert [(row["sentence"], row["record"]) for row in sa.score(results, tmp_path / name)] == [
        ("Owls hunt mice.", 1),
        ("Frogs croak.", 1),
        ("Rain fills the barrel.", 3),
    ]


def test_a_folder_of_lower_cased_files_is_scored_by_sentence_and_file(results, tmp_path):
    (tmp_path / "a.txt").write_text("owls hunt mice . frogs croak .")
    (tmp_path / "b.txt").write_text("dr. moss waits.")
    rows = sa.score(results, tmp_path, lower_case=True)
    assert [(row["sentence"], row["file"]) for row in rows] == [
        ("owls hunt mice.", "a.txt"),
        ("frogs croak.", "a.txt"),
        ("dr. moss waits.", "b.txt"),
    ]


def test_no_header_is_a_condition_of_a_run(results, dataset):
    with pytest.raises(sa.InputError, match="this run has --header-rows 0"):
        sa.probe("bow", data=dataset, out=results, append=True, header_rows=0, **ONE_TASK)
