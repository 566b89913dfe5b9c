"""What the studies and the benchmarks read: options, a corpus, pairs and their vectors."""

import argparse
from pathlib import Path


def arguments(description, **options):
    """`options` are given by their defaults. One without a default is required."""
    parser = argparse.ArgumentParser(description=description)
    for name, default in options.items():
        required = default is None
        kind = str if required else type(default)
        parser.add_argument(f"--{name}", default=default, type=kind, required=required)
    return parser.parse_args()


def corpus_column(corpus, split, column):
    """Of a JSON Lines file, or of this split of a Hub dataset."""
    import datasets

    if Path(corpus).is_file():
        return list(datasets.load_dataset("json", data_files=str(corpus), split="train")[column])
    return list(datasets.load_dataset(corpus, split=split)[column])


def corpus_sentences(corpus, split, column):
    """The sentences of its distinct cells, unfiltered, in a fixed random order."""
    from syntactic_anomalies.core.hashing import digest
    from syntactic_anomalies.corpus import normalize, split_sentences

    cells = sorted(set(corpus_column(corpus, split, column)), key=digest)
    return [text for cell in cells for text in split_sentences(normalize(cell))]


def study_data(folder):
    from syntactic_anomalies.pairs.loading import load_folder
    from syntactic_anomalies.runs.probing.data import choose_tasks

    return choose_tasks(load_folder(folder), [])


def features_of(model, sources, **options):
    """Encode these sets of pairs, and give the function that a probe reads their vectors with."""
    import syntactic_anomalies as sa

    sentences = sorted({text for pairs in sources for text in pairs.sentences})
    vectors = sa.encode(sentences, model, **options)
    rows = {text: row for row, text in enumerate(sentences)}
    return lambda pairs: vectors[[rows[text] for text in pairs.sentences]]
