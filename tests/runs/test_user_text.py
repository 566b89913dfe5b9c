import gzip
import json
import os
import tracemalloc

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.runs.applying.passing import passing_writer
from syntactic_anomalies.runs.applying.user_text import stream_sentences

BLOCK = "syntactic_anomalies.corpus.text_blocks.BLOCK_CHARACTERS"
BATCH = "syntactic_anomalies.runs.applying.user_text.BATCH_SENTENCES"
CELLS = ["" if n % 7 == 0 else f"Owl {n} hunts mice. It rains all day." for n in range(1, 61)]
ROWS = [{"id": n, "text": cell} for n, cell in enumerate(CELLS)]
FORMS = {
    "a.txt": "\n".join(CELLS),
    "a.txt.gz": "\r\n".join(CELLS),
    "a.csv": "id,text\n" + "".join(f"{n if c else ''},{c}\n" for n, c in enumerate(CELLS)),
    "a.tsv": "id\ttext\n" + "".join(f"{n}\t{c}\n" for n, c in enumerate(CELLS)),
    "a.jsonl": "\n\n".join(map(json.dumps, ROWS)),
    "a.json": json.dumps(ROWS, indent=1),
    "a.conllu": "".join(f"# text = {cell}\n1\tx\t_\n\n" for cell in CELLS),
    "a.parquet": "",
}


def saved(path, text):
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(ROWS), path)
    else:
        path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return path


def batches_of(file, column=None, **options):
    return list(stream_sentences(file, column, ReadOptions(**options), None))


def filtered(file, target, column=None, **options):
    """The bytes that are written if each sentence with "bad" is flagged, and the counts."""
    reading = ReadOptions(**options)
    with passing_writer(target, file, reading) as write:
        for batch in stream_sentences(file, column, reading, None):
            write.check(batch)
            write(batch, ["bad" not in sentence for sentence in batch.sentences])
    content = target.read_bytes()
    target.unlink()
    return content, write.written, write.read


@pytest.mark.parametrize("name", FORMS)
def test_records_keep_their_numbers_and_stay_whole(tmp_path, monkeypatch, name):
    path = saved(tmp_path / name, FORMS[name])
    monkeypatch.setattr("syntactic_anomalies.corpus.arrow_tables.ARROW_ROWS", 8)
    monkeypatch.setattr(BATCH, 5)
    expected = [
        ([f"Owl {n} hunts mice.", "It rains all day."], [{"record": n}] * 2)
        for n in range(1, 61)
        if n % 7
    ]
    for size in [*range(300, 345), 10**6]:
        monkeypatch.setattr(BLOCK, size)
        halves = (slice(2), slice(2, None))
        assert [(b.sentences[h], b.places[h]) for b in batches_of(path) for h in halves] == expected


def test_empty_objects_at_the_top_count_as_records(tmp_path, monkeypatch):
    monkeypatch.setattr(BLOCK, 30)
    path = saved(tmp_path / "a.jsonl", "{}\n" * 40 + '{"text": "It rains."}')
    assert batches_of(path)[0].places == [{"record": 41}]


def test_the_column_is_chosen_once_for_each_file(tmp_path, monkeypatch):
    monkeypatch.setattr(BLOCK, 300)
    saved(tmp_path / "a.csv", "note,text\n" + "x,It rains all day.\n" * 40 + "A b c.,Yes.\n" * 40)
    saved(tmp_path / "b.jsonl", '{"body": "Owls hunt mice."}')
    (batch,) = batches_of(tmp_path)
    assert batch.sentences == ["It rains all day."] * 40 + ["Yes."] * 40 + ["Owls hunt mice."]
    assert batch.places[-2:] == [{"file": "a.csv", "record": 80}, {"file": "b.jsonl", "record": 1}]


def test_no_sentences_and_an_empty_one_are_refused(tmp_path):
    for file in ([], saved(tmp_path / "a.jsonl", '{"text": ""}')):
        with pytest.raises(InputError, match="There are no sentences to score"):
            batches_of(file)
    with pytest.raises(InputError, match="Sentence 3001 is empty"):
        next(stream_sentences(["It rains."] * 3000 + [" "], None, ReadOptions(), None))


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.jsonl", "a.json", "a.conllu"])
def test_memory_does_not_grow_with_the_corpus(tmp_path, monkeypatch, name):
    monkeypatch.setattr(BLOCK, 5000)
    monkeypatch.setattr(BATCH, 50)
    peaks = []
    for times in (10, 10, 60):
        text = json.dumps(ROWS * times) if name == "a.json" else (FORMS[name] + "\n") * times
        path = saved(tmp_path / name, text)
        tracemalloc.start()
        assert all(b.sentences for b in stream_sentences(path, None, ReadOptions(), None))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


# The ending, the options, what stands once at the top, a record that passes and what is dropped.
COPIES = {
    "lines": (
        ".txt",
        {},
        "",
        "  ANN:\tThe cafe\u0301 is n't open .\u2028 \r\n",
        "A bad one. Ok.\n\n",
    ),
    "old mac": (".txt", {}, "", "It rains.\r", "It is bad.\r"),
    "csv": (
        ".csv",
        {},
        "id; text\r\n",
        '007; "=It ""rains"";\r\nyes\rit does.";\r\n',
        "8;A bad one.\n;\n",
    ),
    "headers": (
        ".csv",
        {"header_rows": 2},
        'id,"te\nxt"\nn,s\n',
        "1,It rains today.\n",
        "2,A bad one.\n",
    ),
    "tsv": (".tsv", {}, "id\ttext\n", '1\t"Go," she said.\n', "2\tIt is bad.\n3\t\n"),
    "tabs": (".csv", {}, "id\ttext\n", "1\tIt rains today.\n", "2\tIt is bad.\n"),
    "jsonl": (".jsonl", {}, "", ' {"n":1.10, "text":"It rains \\u00e9."}\r\n', '\n"A bad one."\n'),
}


@pytest.mark.parametrize("name", COPIES)
def test_a_passing_record_is_copied_byte_for_byte(tmp_path, monkeypatch, name):
    ending, options, top, good, bad = COPIES[name]
    path = saved(tmp_path / f"in{ending}", "\ufeffTitle\n" + top + (bad + good) * 30)
    monkeypatch.setattr(BATCH, 7)
    for size in [*range(300, 360), 10**6]:
        monkeypatch.setattr(BLOCK, size)
        copy = filtered(path, tmp_path / f"out{ending}", skip_lines=1, **options)
        assert copy == ((top + good * 30).encode(), 30, 60)


def test_paragraphs_keep_their_lines(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text(" It rains\n\tall day.\n\n\nIt is\nbad.\n\nThe café\nopens.", "utf-16")
    copy, *counts = filtered(path, tmp_path / "b.txt.gz", paragraphs=True, encoding="utf-16")
    assert gzip.decompress(copy).decode() == " It rains\n\tall day.\n\nThe café\nopens.\n"
    assert counts == [2, 3]


def test_a_list_is_written_as_given(tmp_path):
    given = [" It\u00a0rains. ", "It is bad.", "Owls hunt.\n"]
    assert filtered(given, tmp_path / "a.txt") == (" It\u00a0rains. \nOwls hunt.\n".encode(), 2, 3)
    with pytest.raises(InputError, match="Sentence 2 holds a line break"):
        filtered(["It rains.", "Owls\nhunt."], tmp_path / "a.txt")


@pytest.mark.skipif(os.name == "nt", reason="A pipe has no path here.")
def test_a_pipe_is_read_once(tmp_path):
    source, sink = os.pipe()
    os.write(sink, b"It is bad.\n It rains.\n")
    os.close(sink)
    assert filtered(f"/dev/fd/{source}", tmp_path / "a.txt") == (b" It rains.\n", 1, 2)
    os.close(source)


def test_tables_of_one_layout_share_a_header(tmp_path):
    saved(tmp_path / "in/a.csv", "id,text\n1,It rains today.")
    saved(tmp_path / "in/b.csv", "id,text\r\n2,Owls hunt mice.\n")
    copy = filtered(tmp_path / "in", tmp_path / "out.csv")[0]
    assert copy == b"id,text\n1,It rains today.\n2,Owls hunt mice.\n"


@pytest.mark.parametrize(
    ("source", "target", "cause"),
    [
        ("in/a.txt", "in/a.txt", "is the text that is read"),
        ("in", "in/new/b.txt", "inside the folder that is read"),
        ("in/a.txt", "in/a.csv", "exists, and is left alone"),
        ("in/a.txt", "b.jsonl.gz", r"would hold plain text.* \.txt"),
        ("in/a.tsv", "b.csv", r"would hold a tab-separated table.* \.tsv"),
        ("in/a.csv", "b.tsv", r"would hold CSV.* \.csv"),
        ("in/a.jsonl", "b.xlsx", r"would hold JSON Lines.* \.jsonl"),
        ("in/a.json", "b.jsonl", "records of a.json are not lines"),
        ("in/a.parquet", "b.jsonl", "records of a.parquet are not lines"),
        ("in/a.conllu", "b.txt", "records of a.conllu are not lines"),
        ("owner/name", "b.jsonl", "Hub dataset"),
        ("mixed", "b.csv", "a.csv and b.csv differ"),
        ("in/a.txt", "in/a.csv/b.txt", "Could not write"),
    ],
)
def test_what_cannot_be_copied_is_refused_on_entry(tmp_path, monkeypatch, source, target, cause):
    monkeypatch.chdir(tmp_path)
    for name, text in FORMS.items():
        saved(tmp_path / "in" / name, text)
    saved(tmp_path / "mixed/a.csv", "id,text\n1,It rains today.\n")
    saved(tmp_path / "mixed/b.csv", "text,id\nIt rains today.,1\n")
    before = set(tmp_path.rglob("*"))
    with pytest.raises(InputError, match=cause), passing_writer(target, source, ReadOptions()):
        pytest.fail("Scoring began.")
    assert set(tmp_path.rglob("*")) == before


def test_an_interrupted_run_leaves_nothing(tmp_path):
    given = ["It rains."]
    with pytest.raises(KeyboardInterrupt), passing_writer(tmp_path / "a.txt", given) as write:
        write(batches_of(given)[0], [True])
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_a_file_that_appears_during_the_run_is_kept_and_so_is_the_copy(tmp_path):
    given, target = ["It rains."], tmp_path / "a.txt"
    with pytest.raises(InputError, match="appeared"), passing_writer(target, given) as write:
        write(batches_of(given)[0], [True])
        target.write_text("Mine.")
    assert {path.read_text() for path in tmp_path.iterdir()} == {"Mine.", "It rains.\n"}
