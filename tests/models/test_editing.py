"""Swaps and erasers across architectures, against plain hooks and planted directions."""

import copy
import string

import numpy as np
import plain_scores
import plain_swaps
import pytest
import torch
from architectures import DEPTH, save_language_model, save_spaced_model
from torch.nn.functional import normalize

from syntactic_anomalies import InputError
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.editing.answers import ItemTokenizer
from syntactic_anomalies.models.editing.erasers import Eraser
from syntactic_anomalies.models.editing.moments import moments_of
from syntactic_anomalies.models.editing.reruns import Shortcuts, Site
from syntactic_anomalies.models.editing.swaps import Swapper
from syntactic_anomalies.models.loaded import LoadedModel
from syntactic_anomalies.models.naming.reference import ModelRef, model_refs
from syntactic_anomalies.pairs.counterfactuals.items import Half, Item
from syntactic_anomalies.probes import das, directions

pytestmark = pytest.mark.usefixtures("one_thread")

CAUSAL = ["gpt2", "gpt_neox", "llama", "gemma2", "opt", "bloom", "mixtral", "mamba", "rwkv"]
MASKED = ["bert", "roberta", "distilbert", "deberta-v2", "modernbert", "mpnet"]
SETTINGS = {"gemma2": {"sliding_window": 4}, "opt": {"init_std": 0.2, "word_embed_proj_dim": 32}}
LAYERS = list(range(1, DEPTH + 1))


def item(cues, answers, middle=" to the door", rest=" here."):
    texts = [f"The {cue}{middle}" for cue in cues]
    halves = (
        Half(text, answer, rest, (len(text) - len(middle), len(text)))
        for text, answer in zip(texts, answers, strict=True)
    )
    return Item("", "", "test", tuple(halves), {})


# The halves differ in length, and the tokenizer gives a token to nearly every letter.
ONE_TOKEN = [item(("key", "keys"), (" yes", " no")), item(("men", "a"), (" x", " y"), " in it")]
SEVERAL_TOKENS = [item(("key", "keys"), (" is", " are")), item(("a", "b"), (" ran", " no"))]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    models = {}

    def of(name):
        if name not in models:
            folder = tmp_path_factory.mktemp(name)
            kind = "AutoModelForCausalLM" if name in CAUSAL else "AutoModelForMaskedLM"
            models[name] = (
                folder,
                *save_language_model(name, folder, kind, **SETTINGS.get(name, {})),
            )
        return models[name]

    return of


def opened(source, tokenizer=None):
    (ref,) = model_refs(source, tokenizer) if tokenizer else [ModelRef.of(str(source))]
    return LoadedModel(ref, ProcessGroup.alone(), "float32")


def sources_of(model, items, layers=LAYERS):
    swapper = Swapper(model.reruns, layers, model.processes)
    return swapper, swapper.sources(list(map(ItemTokenizer(model.scorer), items)))


def plain_log_odds(network, tokenizer, item, half, layer, position, direction, is_causal):
    """From the texts alone: a pass for each token of each answer."""

    def ids(text):
        return tokenizer(text, add_special_tokens=False).input_ids

    def log_prob(answer):
        total, sides = 0.0, (item.halves[half], item.halves[1 - half])
        for place, token in enumerate(answer):
            starts = [[0, *ids(side.text), *answer[:place]] for side in sides]
            masks = [tokenizer.mask_token_id] * (len(answer) - place)
            rows = starts if is_causal else [[*s, *masks, *ids(sides[0].rest), 2] for s in starts]
            sites = [len(start) for start in starts]
            if position < 2:
                sites = [len(ids(side.text[: side.ends[position]])) for side in sides]
            found = plain_swaps.swapped_log_probs(network, *rows, layer, sites, direction)
            total += float(found[len(starts[0]) - is_causal, token])
        return total

    return log_prob(ids(item.halves[half].answer)) - log_prob(ids(item.halves[1 - half].answer))


@pytest.mark.parametrize("name", [*CAUSAL, *MASKED])
def test_swaps_give_the_numbers_of_plain_hooks(saved, name):
    folder, network, tokenizer = saved(name)
    items, is_causal = [ONE_TOKEN[1], SEVERAL_TOKENS[0]], name in CAUSAL
    axes = normalize(torch.randn(DEPTH, 3 - is_causal, 32, generator=torch.manual_seed(0)), dim=-1)
    with opened(folder) as model:
        swapper, sources = sources_of(model, items)
        before, after = swapper.log_odds(sources, [None, axes])
    assert np.abs(after - before[..., None, None, None]).max() > 0.05
    cells = list(np.ndindex(after.shape))
    for number, half, layer, position, kind in cells[::5]:
        direction = axes[layer, position] if kind else None
        place = items[number], half, layer + 1, position, direction
        expected = plain_log_odds(network, tokenizer, *place, is_causal)
        assert after[number, half, layer, position, kind] == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("name", [*CAUSAL, *MASKED, "albert", "xlm", "longformer"])
def test_a_swap_from_the_base_changes_nothing_and_a_whole_last_one_gives_the_source(saved, name):
    with opened(saved(name)[0]) as model:
        swapper, sources = sources_of(model, [item(("key", "key"), (" is", " are")), *ONE_TOKEN])
        before, after = swapper.log_odds(sources, [None])
    np.testing.assert_allclose(after[0], before[0, :, None, None, None] + 0 * after[0], atol=1e-4)
    assert np.abs(before[1:].sum(axis=1)).min() > 1e-3
    np.testing.assert_allclose(after[1:, :, -1, -1, 0], -before[1:, ::-1], atol=1e-4)


@pytest.mark.parametrize("name", [*CAUSAL, *MASKED])
def test_a_planted_direction_is_found_and_the_callers_model_is_left_as_it_was(saved, name):
    _, network, tokenizer = saved(name)
    network, seen = copy.deepcopy(network).train(), []
    planted = normalize(torch.randn(32, generator=torch.manual_seed(1)), dim=0)
    capitals = torch.tensor(tokenizer.convert_tokens_to_ids(list(string.ascii_uppercase)))
    embeddings, block = network.get_input_embeddings(), plain_swaps.blocks_of(network)[0]
    with torch.no_grad():  # Only the planted direction tells a capital from its small letter.
        embeddings.weight[capitals] = embeddings.weight[capitals - 26]
    embeddings.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))

    def planting(*args, own=block.forward, **kwargs):
        output = own(*args, **kwargs)
        states = output if isinstance(output, torch.Tensor) else output[0]
        states = states + 3 * states.std() * torch.isin(seen[-1], capitals)[..., None] * planted
        return states if isinstance(output, torch.Tensor) else (states, *output[1:])

    block.forward = planting
    attributes = [(dict(vars(m)), dict(m._forward_pre_hooks)) for m in network.modules()]
    items = [item((cue, cue.upper()), (" yes", " no"), " to it") for cue in "abcdefgh"]
    with opened(network, tokenizer) as model:
        swapper, sources = sources_of(model, items, [1])
        training = directions.Training(swapper, sources, sources)
        finders = directions.mean_difference, directions.probe_weights, directions.random_directions
        found = [find(training) for find in finders]
        before, after = swapper.log_odds(sources, [None, *found])
    of_mean, of_probe, of_random = (float(each[0, 0] @ planted) for each in found)
    assert of_mean > 0.999
    assert of_probe > 0.8 > 0.5 > abs(of_random)
    assert training.probes.outcomes(sources)[:, 0, 0].mean() > 0.9
    state, mean, _, random = (after[:, :, 0, 0] - before[..., None]).transpose(2, 0, 1)
    np.testing.assert_allclose(mean, state, atol=1e-3)
    assert np.abs(random - state).max() > 1e-2
    assert attributes == [(dict(vars(m)), dict(m._forward_pre_hooks)) for m in network.modules()]


@pytest.mark.parametrize("name", ["gpt2", "bert"])
@pytest.mark.parametrize("is_callers", [False, True])
def test_das_moves_the_answer_and_trains_nothing_else(saved, name, is_callers, monkeypatch):
    folder, network, tokenizer = saved(name)
    monkeypatch.setattr(das, "_STEPS", 30)
    monkeypatch.setattr(das, "_LEARNING_RATE", 0.03)
    items = [item((f"{cue}x", f"{cue}y"), (" is", " no"), " to it") for cue in "abcd"]
    with opened(*((network, tokenizer) if is_callers else [folder])) as model, torch.no_grad():
        swapper, sources = sources_of(model, items, [1])
        training = directions.Training(swapper, sources, sources)
        start, trained = directions.random_directions(training, seed=1), das.das(training)
        recording = swapper.reruns.record(sources.rows[:1], [1])
        gap, site = sources.gaps([0], 0)[0, :1], [Site(0, sources.rows[0].sites[0])]
        with torch.enable_grad():  # The fast kernels and the plain ones give one result.
            both = [
                swapper.reruns.shifted(recording, 1, site, g)
                for g in (gap, gap.clone().requires_grad_())
            ]
        before, after = swapper.log_odds(sources, [start, trained])
    torch.testing.assert_close(*both, atol=1e-4, rtol=0)
    untrained, moved = (before[..., None] - after[:, :, 0, 0]).mean(axis=(0, 1))
    assert moved > 0.05 + abs(untrained)
    assert all(weight.grad is None for weight in network.parameters())


@pytest.mark.parametrize(
    ("name", "shortcuts"),
    [
        ("gpt2", Shortcuts.EARLIER_TOKENS),
        ("gemma2", Shortcuts.EARLIER_TOKENS),
        ("mamba", Shortcuts.LOWER_BLOCKS),
        ("bert", Shortcuts.LOWER_BLOCKS),
    ],
)
def test_a_rerun_leaves_out_the_lower_blocks_and_the_earlier_tokens(saved, name, shortcuts):
    with opened(saved(name)[0]) as model:
        reruns, sources = model.reruns, sources_of(model, ONE_TOKEN[:1])[1]
        row, ran = sources.rows[0], {}
        recording = reruns.record([row], [2])
        for number, block in enumerate(plain_swaps.blocks_of(reruns.model.network), start=1):
            inner = next(
                m
                for m in block.modules()
                if "Linear" in type(m).__name__ or "1D" in type(m).__name__
            )
            inner.register_forward_pre_hook(lambda _, x, n=number: ran.update({n: x[0].shape[1]}))
        reruns.shifted(recording, 2, [Site(0, row.sites[0])], torch.ones(1, 32))
    skipped = row.sites[0] if shortcuts == Shortcuts.EARLIER_TOKENS else 0
    assert (reruns.shortcuts, ran) == (shortcuts, {3: len(row.ids) - skipped})


@pytest.mark.parametrize("name", ["xlm", "albert"])
def test_a_layer_is_the_output_of_a_whole_block(saved, name):
    folder, network, _ = saved(name)
    with opened(folder) as model:
        sources = sources_of(model, ONE_TOKEN[:1])[1]
    row = sources.rows[0]
    with torch.no_grad():
        hidden = network(torch.tensor([row.ids]), output_hidden_states=True).hidden_states
    expected = torch.cat(hidden[1:])[:, list(row.sites)]
    torch.testing.assert_close(sources.states[0], expected, atol=1e-4, rtol=0)


def test_an_item_that_does_not_fit_the_tokens_has_a_fault(saved):
    joined = item(("a", "b"), ("e", "o"), " to th")
    halves = (half._replace(ends=(1, 2)) for half in ONE_TOKEN[0].halves)
    with opened(saved("bert")[0]) as model:
        items = ONE_TOKEN[0], joined, joined._replace(halves=tuple(halves))
        faults = [each.fault for each in map(ItemTokenizer(model.scorer), items)]
    assert faults[0] is None and "shares a token" in faults[1] and "in one token" in faults[2]


def test_rows_are_not_padded_for_a_model_whose_states_depend_on_the_length(tmp_path):
    rope = {"rope_type": "longrope", "rope_theta": 1e4, "original_max_position_embeddings": 10}
    rope |= {"short_factor": [1.0] * 8, "long_factor": [8.0] * 8}
    settings = {"rope_parameters": rope, "original_max_position_embeddings": 10}
    network, tokenizer = save_language_model("phi3", tmp_path, "AutoModelForCausalLM", **settings)
    with opened(tmp_path) as model:
        swapper, sources = sources_of(model, ONE_TOKEN)
        _, after = swapper.log_odds(sources, [None])
    lengths = [len(row.ids) for row in sources.rows]
    assert min(lengths) <= 10 < max(lengths)
    for number, half in np.ndindex(2, 2):
        expected = plain_log_odds(network, tokenizer, ONE_TOKEN[number], half, 1, 0, None, True)
        assert after[number, half, 0, 0, 0] == pytest.approx(expected, abs=2e-3)


def test_a_model_whose_blocks_cannot_be_edited_is_refused(saved, tmp_path):
    save_language_model("funnel", tmp_path, block_sizes=[1, 1], block_repeats=[1, 1])
    _, network, tokenizer = saved("gpt2")
    network, held = copy.deepcopy(network), []
    # The embeddings reach the head around the blocks.
    network.transformer.wte.register_forward_hook(lambda _, __, output: held.append(output))
    network.transformer.ln_f.register_forward_pre_hook(lambda _, inputs: inputs[0] + held[-1])
    with opened(network, tokenizer) as model, pytest.raises(InputError, match="cannot be edited"):
        _ = model.reruns
    assert not any("forward" in vars(block) for block in network.transformer.h)
    with opened(tmp_path) as model, pytest.raises(InputError, match="cannot be edited"):
        _ = model.reruns


def test_an_answer_that_starts_the_other_does_not_count_the_other_too(tmp_path):
    network, tokenizer = save_spaced_model(tmp_path)
    short, long = (tokenizer(f"The a man{end}").input_ids for end in (" is", " isz"))
    assert long[:-1] == short
    with opened(tmp_path) as model:
        swapper, sources = sources_of(model, [item(("a", "b"), (" is", " isz"), " man")])
        before, _ = swapper.log_odds(sources, [None])
    with torch.no_grad():
        goes_on = float(network(torch.tensor([[0, *short]])).logits[0, -1].softmax(0)[long[-1]])
    assert before[0, 0] == pytest.approx(np.log((1 - goes_on) / goes_on), abs=1e-3)


def test_leace_makes_the_means_equal_and_moves_states_less_than_a_projection():
    rng = np.random.default_rng(0)
    states = rng.normal(size=(2000, 8)) @ rng.normal(size=(8, 8)) + 5
    states[1000:] += rng.normal(size=8)
    difference = states[1000:].mean(axis=0) - states[:1000].mean(axis=0)
    eraser = Eraser.fitted(1, states.mean(axis=0), np.cov(states.T), difference)
    erased = eraser(torch.tensor(states)).numpy()
    np.testing.assert_allclose(erased[1000:].mean(axis=0), erased[:1000].mean(axis=0), atol=1e-4)
    assert np.linalg.matrix_rank(erased - states, tol=1e-2) == 1
    projected = (states - states.mean(axis=0)) @ difference / np.linalg.norm(difference)
    assert np.linalg.norm(erased - states) < 0.8 * np.linalg.norm(projected)


TEXTS = ["The dog runs.", "The dog run.", "The cats ran and jumped.", "Dogs run."]


def eraser_of(model, layer, seed=0):
    moments = moments_of(
        model.reruns, model.scorer, [("", t) for t in TEXTS], [layer], model.processes
    )[layer]
    difference = np.random.default_rng(seed).normal(size=32)
    return Eraser.fitted(layer, moments.centre, np.eye(32), difference)


@pytest.mark.parametrize("layer", [1, DEPTH])
@pytest.mark.parametrize("context", ["", "The men walked and talked. " * 3])
def test_an_erased_causal_model_shares_no_prefix_or_cache_entry(saved, empty_cache, layer, context):
    _, network, tokenizer = saved("llama")
    folder, contexts = saved("llama")[0], [context] * len(TEXTS)

    def totals(model):
        return [each.nats for each in model.scorer.score(TEXTS, contexts)]

    def expected(change):
        def total(text):
            ids = tokenizer(text, add_special_tokens=False).input_ids
            return plain_swaps.edited_total(network, [0, *ids], layer, change)

        return [total(f"{context} {text}") - total(context) for text in TEXTS]

    for _ in range(2):  # The second time, all come from the cache.
        with opened(folder) as model:
            for eraser in (eraser_of(model, layer), eraser_of(model, layer, seed=1)):
                with model.edited(eraser):
                    np.testing.assert_allclose(totals(model), expected(eraser), atol=2e-3)
                np.testing.assert_allclose(totals(model), expected(lambda own: own), atol=2e-3)
    assert np.abs(np.subtract(expected(eraser), expected(lambda own: own))).max() > 0.05


@pytest.mark.parametrize("layer", [1, DEPTH])
def test_an_erased_masked_model_shares_no_masked_copy(saved, empty_cache, layer):

    folder, network, tokenizer = saved("bert")
    with opened(folder) as model:
        plain, eraser = [each.nats for each in model.scorer.score(TEXTS)], eraser_of(model, layer)
        with model.edited(eraser):
            erased = [each.nats for each in model.scorer.score(TEXTS)]
    block = plain_swaps.blocks_of(network)[layer - 1]
    with block.register_forward_hook(lambda _, __, output: eraser(output)):
        expected = [plain_scores.masked(network, tokenizer, text, True) for text in TEXTS]
    np.testing.assert_allclose(erased, expected, atol=2e-3)
    assert np.abs(np.subtract(erased, plain)).max() > 0.05
