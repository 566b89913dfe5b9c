import csv
from unittest.mock import Mock

import datasets
import planted
import pytest
from support import SENTENCES

import syntactic_anomalies as sa
from syntactic_anomalies import InputError
from syntactic_anomalies.analyses.data import StudyData
from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.pairs.importing.label_columns import NormalLabel
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.runs.probing.data import add_clean, add_external

# Twice as many good as bad, to show the balancing.
EXAMPLES = [
    (f"Row {n} isn't {'bad' if n % 3 == 0 else 'good'}, sadly.", n % 3 == 0) for n in range(600)
]


def load(source, name="extra", task=None, normal=None):
    data = StudyData([task or planted.task("mod_noun", 500)])
    add_external(data, name, str(source), None, ReadOptions(), normal)
    for rows in (rows for found in data.external for rows in (found.train, found.validation)):
        assert rows.labels.mean() == 0.5
        assert rows.labels.tolist() == ["bad" in sentence for sentence in rows.sentences]
        assert set(rows.sentences) <= {sentence for sentence, _ in EXAMPLES}
    return data


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")
    return path


def table(path, header, normal, perturbed):
    rows = [f'"{sentence}",{perturbed if bad else normal}' for sentence, bad in EXAMPLES]
    return write(path, [f"sentence,{header}", *rows])


@pytest.mark.parametrize("mark", ["I", "C"])
def test_senteval_is_detokenised_and_keeps_its_partitions(tmp_path, mark):
    lines = [
        f"{'tr' if n < 300 else 'va' if n < 360 else 'te'}\t{mark if bad else 'O'}\t"
        + sentence.replace("'t", " 't").replace(",", " ,").replace(".", " .")
        for n, (sentence, bad) in enumerate(EXAMPLES)
    ]
    data = load(write(tmp_path / "probing.txt", lines))
    assert (len(data.external[0].train), len(data.external[0].validation)) == (200, 40)
    assert data.senteval == ["extra"]


def test_colas_folder_as_distributed(tmp_path):
    for form in ("raw", "tokenized"):
        lines = [f"x1\t{int(not bad)}\t{'*' * bad}\t{sentence}" for sentence, bad in EXAMPLES]
        lines = lines if form == "raw" else [line.lower() for line in lines]
        write(tmp_path / form / "in_domain_train.tsv", lines[:450])
        write(tmp_path / form / "in_domain_dev.tsv", lines[450:])
    data = load(tmp_path)
    assert (len(data.external[0].train), len(data.external[0].validation)) == (300, 100)
    assert data.senteval == []


def test_cola_from_the_hub_is_read_by_its_label_names(monkeypatch):
    def split(part, labelled=True):
        columns = {
            "sentence": [s for s, _ in part],
            "label": [int(not b) if labelled else -1 for _, b in part],
        }
        names = datasets.ClassLabel(names=["unacceptable", "acceptable"])
        return datasets.Dataset.from_dict(columns).cast_column("label", names)

    splits = {"train": split(EXAMPLES[:300]), "validation": split(EXAMPLES[300:450])}
    splits["test"] = split(EXAMPLES[450:], labelled=False)
    builder = Mock(config=Mock(data_files=splits), as_dataset=lambda: splits)
    monkeypatch.setattr(
        datasets, "load_dataset_builder", lambda *name: {("nyu-mll/glue", "cola"): builder}[name]
    )
    assert len(load("nyu-mll/glue:cola").external[0].train) == 200


@pytest.mark.parametrize(
    ("name", "header", "normal", "perturbed"),
    [
        ("extra", "label", "Normal", "PERTURBED"),
        ("extra", " Label ", "acceptable", "unacceptable"),
        ("extra", "perturbed", "0.0", "1.0"),
        ("extra", "acceptable", "TRUE", "FALSE"),
        ("extra", "perturbed", "no", "yes"),
        ("CoLA", "label", "1", "0"),
    ],
)
def test_label_polarity_in_any_table(tmp_path, name, header, normal, perturbed):
    data = load(table(tmp_path / "t.csv", header, normal, perturbed), name)
    assert len(data.external[0].train) + len(data.external[0].validation) > 380


@pytest.mark.parametrize(
    ("header", "normal", "perturbed"),
    [
        ("label", "1", "0"),
        ("label", "0", "1"),
        ("label", "1", "2"),
        ("label", "1", "-1"),
        ("y", "a", "b"),
    ],
)
def test_labels_of_unclear_meaning_are_refused_until_it_is_said(
    tmp_path, header, normal, perturbed
):
    source = table(tmp_path / "t.csv", header, normal, perturbed)
    with pytest.raises(InputError, match="--normal"):
        load(source)
    said = load(source, normal=NormalLabel.parse(f"{header}={normal}")).external[0]
    named = load(table(source, "label", "normal", "perturbed")).external[0]
    assert said.fingerprint == named.fingerprint


def test_test_sentences_are_kept_out_and_the_size_is_the_transfer_size(tmp_path, notes):
    small, held_out = planted.task("mod_noun", 40), SENTENCES[:60]
    task = Pairs.from_splits(
        "mod_noun", train=small.train, test=Pairs.of("", held_out, [0] * 60, held_out)
    )
    copies = [*held_out[:30], *(f"{text} Indeed." for text in held_out[30:])]
    source = table(tmp_path / "t.csv", "perturbed", 0, 1)
    with source.open("a", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([text, 0] for text in copies)
    data = load(source, task=task)
    assert len(data.external[0].train) == 80
    assert "left out 60" in notes[0]


def test_a_source_too_small_is_a_note_not_a_figure(tmp_path, notes):
    data = load(write(tmp_path / "t.txt", ["tr\tO\tIt is good .", "tr\tI\tIt bad is ."]))
    assert data.external == [] and "Too little data for extra" in notes[0]


def test_the_real_cola(shared):
    data = StudyData([planted.task("mod_noun", 3000)])
    add_external(data, "cola", str(shared / "data/cola"), None, ReadOptions())
    lines = (shared / "data/cola/in_domain_train.tsv").read_text(encoding="utf-8").splitlines()
    starred = {line.split("\t")[3].strip() for line in lines if line.split("\t")[1] == "0"}
    train = data.external[0].train
    assert 4900 < len(train) <= 2 * len(starred)
    assert set(train.sentences[train.labels == 1]) <= starred


def test_a_clean_corpus_leaves_out_what_probes_were_trained_on(tmp_path):
    trained = Pairs.of("", SENTENCES[:2], [0, 1], ["a", "a"])
    data = StudyData([Pairs.from_splits("mod_noun", train=trained)])
    texts = [SENTENCES[0], f"{SENTENCES[1][:-1]} again.", "The river rose fast."]
    lines = [f"te\tNN\t{sentence[:-1]} ." for sentence in texts]
    source = write(
        tmp_path / "subj.txt", [*lines, "tr\tNN\tThe owl hunts .", "te\tNN\tNo verb here ."]
    )
    add_clean(data, str(source), None, ReadOptions())
    clean = data.clean
    assert clean.sentences.sentences.tolist() == ["The river rose fast."]
    assert (clean.content_words.sentences.tolist(), clean.tenses.tolist()) == (
        ["river rose fast"],
        ["past"],
    )


@pytest.mark.parametrize(
    ("header", "good", "bad"),
    [
        ("label", "Grammatical", "Ungrammatical"),
        ("acceptable", "1.0", "0.0"),
        ("perturbed", "no", "yes"),
    ],
)
def test_a_clean_corpus_leaves_out_rows_labelled_as_broken(tmp_path, header, good, bad):
    lines = [f"sentence,{header}", f"The river rose fast.,{good}", f"The owl hunt mice.,{bad}"]
    assert clean_sentences(write(tmp_path / "mine.csv", lines)) == ["The river rose fast."]


def test_cola_survives_a_spreadsheet(tmp_path):
    lines = [f"gj04\t{float(not bad)}\t{'*' * bad}\t{text}\t" for text, bad in EXAMPLES]
    data = load(write(tmp_path / "in_domain_train.tsv", lines))
    assert len(data.external[0].train) > 300


def clean_sentences(source, column=None):
    data = StudyData([])
    add_clean(data, str(source), column, ReadOptions())
    return data.clean.sentences.sentences.tolist()


def test_a_test_split_whose_labels_are_held_back_is_not_clean(tmp_path):
    names = datasets.ClassLabel(names=["unacceptable", "acceptable"])
    for split, labels in {"train": [1, 0], "test": [-1, -1]}.items():
        texts = [f"The {split} went well.", f"The {split} go well."]
        rows = datasets.Dataset.from_dict({"sentence": texts, "label": labels})
        rows.cast_column("label", names).to_parquet(tmp_path / f"{split}.parquet")
    assert clean_sentences(tmp_path) == ["The train went well."]


def test_what_could_be_misread_as_clean_or_as_training_data_is_refused(tmp_path):
    lines = ["sentence,corrected,label,split", "It go on.,It goes on.,ungrammatical,heldout"]
    with pytest.raises(InputError, match="unknown split 'heldout'"):
        load(write(tmp_path / "a.csv", lines))
    with pytest.raises(InputError, match="no column 'corected'"):
        clean_sentences(tmp_path / "a.csv", "corected")
    with pytest.raises(InputError, match="its text may hold errors"):
        clean_sentences(write(tmp_path / "a.csv", [*lines, "It is so.,It is so.,unsure,train"]))


def test_a_clean_corpus_is_cut_and_deduplicated_as_a_build_is(tmp_path):
    rows = [
        "text",
        '"Weather report\n\nThe river rose fast."',
        "The owl caught a mouse.",
        "the owl caught a mouse",
    ]
    data = StudyData([planted.task("mod_noun", 50)])
    add_clean(data, str(write(tmp_path / "a.csv", rows)), "text", ReadOptions())
    assert set(data.clean.sentences.sentences) == {
        "The river rose fast.",
        "The owl caught a mouse.",
    }


@pytest.mark.slow
def test_french_keeps_the_space_before_its_question_marks(tmp_path):
    texts = [f"Nous aimons {name} ?" for name in ("Anna", "Clara", "Emma")]
    data = StudyData([planted.task("mod_noun", 500)], language="fr")
    add_clean(data, str(write(tmp_path / "a.txt", texts)), None, ReadOptions())
    assert set() < set(data.clean.sentences.sentences) <= set(texts)
    rows = [f"Tu vois {n} chats ?,{n % 2}" for n in range(300)]
    source = write(tmp_path / "b.csv", ["sentence,perturbed", *rows])
    add_external(data, "extra", str(source), None, ReadOptions())
    assert {text[-2:] for text in data.external[0].sentences} == {" ?"}
    rows = [f"Do you see the {n} cats that are sleeping there ?,{n % 2}" for n in range(300)]
    write(source, ["sentence,perturbed", *rows])
    add_external(data, "english", str(source), None, ReadOptions())
    assert {text[-2:] for text in data.external[1].sentences} == {"e?"}


def test_stars_on_the_broken_sentences_are_refused(tmp_path):
    lines = ["text,acceptable", *(f"It is {n}.,1\n*It are {n}.,0" for n in range(9))]
    with pytest.raises(InputError, match="have a judgment mark"):
        load(write(tmp_path / "a.csv", lines))


def test_normal_may_be_for_an_external_source_and_not_for_the_clean_one(dataset, tmp_path):
    clean = write(tmp_path / "clean.csv", ["text", "The old train went well."])
    sources = {"external": {"mine": table(tmp_path / "t.csv", "label", "1", "0")}, "clean": clean}
    data = sa.ProbeTrainer("bow", dataset, normal="label=1", **sources)._run.task.study.data
    assert len(data.external) == len(data.clean.sentences) == 1
    with pytest.raises(InputError, match="no column 'label'"):
        sa.ProbeTrainer("bow", dataset, normal="label=1", clean=clean)
