"""Small checkpoints in the published formats, against the papers' equations in NumPy."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.special import expit
from support import result_rows

import syntactic_anomalies as sa

WORDS = ["the", "The", "owl", "sees", "do", "n't", "don", "'t", ".", "café"]
WIDTH, HIDDEN = 5, 3
SENTENCES = ["The owl sees the café.", "Owls don’t see.", "the owl sees", "owl the sees"]
TOKENS = ["The owl sees the café .", "Owls do n't see .", "the owl sees", "owl the sees"]


@pytest.fixture
def draw():
    random = np.random.default_rng(0)
    return lambda *shape: random.normal(size=shape).astype(np.float32)


def rnn_weights(draw, prefix, gates, layers=1):
    return {
        f"{prefix}{name}_l{layer}{way}": draw(gates * HIDDEN, *shape)
        for layer in range(layers)
        for way in ("", "_reverse")
        for name, shape in {
            "weight_ih": [2 * HIDDEN if layer else WIDTH],
            "weight_hh": [HIDDEN],
            "bias_ih": [],
            "bias_hh": [],
        }.items()
    }


def save_as_old_torch(weights, path):
    tensors = {key: torch.from_numpy(value) for key, value in weights.items()}
    torch.save(tensors, path, _use_new_zipfile_serialization=False)


def both_ways(step, inputs, weights, key):
    """Each position's forward and backward state."""
    halves = []
    for way, order in (("", 1), ("_reverse", -1)):
        own = [
            weights[key.format(n) + way] for n in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        ]
        state, states = np.zeros((2, HIDDEN)), []
        for x in inputs[::order]:
            state = step(own[0] @ x + own[2], own[1] @ state[0] + own[3], state)
            states.append(state[0])
        halves.append(states[::order])
    return np.hstack(halves)


def lstm_step(from_input, from_state, state):
    enter, forget, candidate, leave = np.split(from_input + from_state, 4)
    cell = expit(forget) * state[1] + expit(enter) * np.tanh(candidate)
    return expit(leave) * np.tanh(cell), cell


def gru_step(from_input, from_state, state):
    reset, update = np.split(expit((from_input + from_state)[: 2 * HIDDEN]), 2)
    candidate = np.tanh(from_input[-HIDDEN:] + reset * from_state[-HIDDEN:])
    return [update * state[0] + (1 - update) * candidate]


def infersent(folder, draw, version=1):
    start, end = {1: ("<s>", "</s>"), 2: ("<p>", "</p>")}[version]
    table = {word: draw(WIDTH) for word in [*WORDS, start, end]}
    lines = [f"{len(table)} {WIDTH}"] * (version - 1)
    lines += [" ".join([word, *map(str, vector)]) for word, vector in table.items()]
    (folder / "vectors.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
    weights = rnn_weights(draw, "enc_lstm.", 4)
    save_as_old_torch(weights, folder / f"infersent{version}.pkl")

    def expected(tokens):
        tokens = tokens.replace("do n't", "don 't") if version == 2 else tokens
        inputs = [table[word] for word in (start, *tokens.split(), end) if word in table]
        return both_ways(lstm_step, inputs, weights, "enc_lstm.{}_l0").max(axis=0)

    return f"infersent:{folder}/infersent{version}.pkl,{folder}/vectors.txt", expected


def gensen(folder, draw, layers=1):
    words = ["<s>", "<pad>", "</s>", "<unk>", *WORDS]
    # Protocol 0 with byte strings, as Python 2 wrote it.
    entries = "".join(f"S{repr(w.encode())[1:]}\nI{row}\ns" for row, w in enumerate(words))
    (folder / "nli_vocab.pkl").write_text(f"(dS'word2id'\n(d{entries}s.")
    table, weights = draw(len(words), WIDTH), rnn_weights(draw, "encoder.", 3, layers)
    save_as_old_torch(weights | {"src_embedding.weight": table}, folder / "nli.model")

    def expected(tokens):
        read = ["<s>", *tokens.lower().split(), "</s>"]
        states = table[[words.index(word if word in words else "<unk>") for word in read]]
        for layer in range(layers):
            states = both_ways(gru_step, states, weights, f"encoder.{{}}_l{layer}")
        return np.hstack([states[0, HIDDEN:], states[-1, :HIDDEN]])

    return f"gensen:{folder}/nli", expected


def skipthoughts(folder, draw):
    words = ["<eos>", "UNK", *WORDS]
    (folder / "dictionary.txt").write_text("\n".join(words) + "\n", encoding="utf-8")
    tables, models = {}, {}
    for kind, size, prefixes in (("uni", 4, ["encoder"]), ("bi", 2, ["encoder", "encoder_r"])):
        tables[kind] = draw(len(words), WIDTH)
        ragged = np.empty(len(words), object)
        ragged[:] = [row[None] if number % 2 else row for number, row in enumerate(tables[kind])]
        np.save(folder / f"{kind[0]}table.npy", ragged)
        shapes = {"W": (WIDTH, 2 * size), "U": (size, 2 * size), "b": (2 * size,)}
        shapes |= {"Wx": (WIDTH, size), "Ux": (size, size), "bx": (size,)}
        models[kind] = {f"{p}_{k}": draw(*shape) for p in prefixes for k, shape in shapes.items()}
        np.savez(folder / f"{kind}_skip.npz", **models[kind], history_errs=np.array([None]))

    def last_state(kind, prefix, rows):
        w, u, b, wx, ux, bx = (models[kind][f"{prefix}_{key}"] for key in shapes)
        state = np.zeros(len(bx))
        for x in tables[kind][rows]:
            reset, update = np.split(expit(x @ w + b + state @ u), 2)
            state = update * state + (1 - update) * np.tanh(x @ wx + bx + reset * (state @ ux))
        return state

    def expected(tokens):
        rows = [words.index(word if word in words else "UNK") for word in tokens.split()]
        two_way = [last_state("bi", "encoder", rows), last_state("bi", "encoder_r", rows[::-1])]
        halves = [last_state("uni", "encoder", rows), np.hstack(two_way)]
        return np.hstack([half / np.linalg.norm(half) for half in halves])

    return f"skipthoughts:{folder}", expected


@pytest.mark.parametrize(
    ("save", "variant"),
    [(infersent, [1]), (infersent, [2]), (gensen, [1]), (gensen, [2]), (skipthoughts, [])],
)
def test_vectors_follow_the_equations_alone_and_batched(tmp_path, draw, save, variant):
    spec, expected = save(tmp_path, draw, *variant)
    alone = [sa.encode([sentence], spec, cache=False)[0] for sentence in SENTENCES]
    for found in (alone, sa.encode(SENTENCES, spec)):
        np.testing.assert_allclose(found, [expected(tokens) for tokens in TOKENS], atol=1e-5)


class Payload:
    def __init__(self, trace):
        self.trace = trace

    def __reduce__(self):
        return Path.touch, (self.trace,)


@pytest.mark.parametrize("save", [infersent, gensen, skipthoughts])
def test_each_file_cut_short_missing_or_foreign_is_named(tmp_path, draw, save):
    spec, _ = save(tmp_path, draw)
    for path in list(tmp_path.iterdir()):
        whole = path.read_bytes()
        # A GloVe file states no size, so a cut shows only where it leaves a line short of numbers.
        for damaged in (whole[: len(whole) // 2].rsplit(b" ", 1)[0], b"<html>404</html>", None):
            path.unlink() if damaged is None else path.write_bytes(damaged)
            with pytest.raises(sa.InputError, match=path.name):
                sa.encode(SENTENCES, spec)
        path.write_bytes(whole)


@pytest.mark.parametrize(
    ("save", "name", "write"),
    [
        (infersent, "infersent1.pkl", torch.save),
        (gensen, "nli.model", torch.save),
        (gensen, "nli_vocab.pkl", lambda value, path: path.write_bytes(pickle.dumps(value))),
        (skipthoughts, "utable.npy", lambda value, path: np.save(path, np.array([value]))),
    ],
)
def test_no_checkpoint_runs_code(tmp_path, draw, save, name, write):
    spec, _ = save(tmp_path, draw)
    write(Payload(tmp_path / "ran"), tmp_path / name)
    with pytest.raises(sa.InputError, match="could run code"):
        sa.encode(SENTENCES, spec)
    assert not (tmp_path / "ran").exists()


def test_infersent_takes_a_folder_and_refuses_the_other_versions_vectors(tmp_path, draw):
    spec, _ = infersent(tmp_path, draw, 2)
    assert (sa.encode(SENTENCES, f"infersent:{tmp_path}") == sa.encode(SENTENCES, spec)).all()
    (tmp_path / "infersent2.pkl").rename(tmp_path / "infersent1.pkl")
    with pytest.raises(sa.InputError, match="needs other vectors: GloVe"):
        sa.encode(SENTENCES, f"infersent:{tmp_path}")


def test_a_recurrent_encoder_is_probed_with_its_untrained_twin(dataset, tmp_path, draw):
    spec, _ = gensen(tmp_path, draw)
    options = {"config": "verb_ob", "probe": "logreg", "controls": True}
    out = sa.probe(spec, data=dataset, out=tmp_path / "out", **options)
    trained, untrained = (result_rows(out, analysis=a)[0] for a in ("detection", "random_weights"))
    assert trained["encoder"] == untrained["encoder"] == spec
    assert list(sa.score(out, SENTENCES[:1])[0]) == ["sentence", "verb_ob", "any", "flagged"]
