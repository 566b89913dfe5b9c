"""The default study as a straightforward script: DATASET MODEL. Prints its figures as JSON."""

import json
import sys
import time

import numpy as np
import plain_mlp
from datasets import load_dataset
from sentence_transformers import SentenceTransformer

TASKS = ("mod_noun", "verb_ob", "subn_obn", "agree_shift")


def main(folder, name):
    model, start = SentenceTransformer(name), time.perf_counter()
    data, pair_ids = {}, {}
    for config in [*TASKS, *(f"{task}_content_only" for task in TASKS)]:
        for split, rows in load_dataset(folder, config).items():
            data[config, split] = model.encode(rows["sentence"][:]), np.array(rows["label"])
            pair_ids[config, split] = np.array(rows["pair_id"])
    clean = load_dataset(folder, "clean", split="test")
    clean_full, clean_content = (model.encode(clean[c][:]) for c in ("sentence", "content_words"))
    figures = {"encoding seconds": time.perf_counter() - start}

    def fit(train, validation):
        return plain_mlp.fit(train, validation, model.device)

    def accuracy(predict, test):
        return float(np.mean(predict(test[0]) == test[1]))

    def first(rows, split, configs):
        parts = [[column[: rows // len(configs)] for column in data[c, split]] for c in configs]
        return [np.concatenate(columns) for columns in zip(*parts, strict=True)]

    size = min(len(data[task, "train"][1]) for task in TASKS)
    general = fit(*(first(sys.maxsize, split, TASKS) for split in ("train", "validation")))
    figures["false positives general"] = float(general(clean_full).mean())
    for task in TASKS:
        figures[f"general {task}"] = accuracy(general, data[task, "test"])
        content, others = f"{task}_content_only", [other for other in TASKS if other != task]
        for config, sentences in ((task, clean_full), (content, clean_content)):
            probe = fit(data[config, "train"], data[config, "validation"])
            figures[f"detection {config}"] = accuracy(probe, data[config, "test"])
            figures[f"false positives {config}"] = float(probe(sentences).mean())
        probe = fit(first(size, "train", [task]), data[task, "validation"])
        for target in TASKS:
            figures[f"transfer {task} {target}"] = accuracy(probe, data[target, "test"])
        probe = fit(first(size, "train", others), first(size, "validation", others))
        figures[f"joint {task}"] = accuracy(probe, data[task, "test"])
        train, validation, test = (
            [c[np.isin(pair_ids[task, split], pair_ids[content, split])] for c in data[task, split]]
            for split in ("train", "validation", "test")
        )
        figures[f"same pairs {task}"] = accuracy(fit(train, validation), test)
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
