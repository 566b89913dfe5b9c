"""A map of swaps, against plain hooks with a whole pass for each cell, on the same rows.

The items are those of `agree_subject` in `--data`, or else of sentences that are made up here.
"""

from collections import defaultdict
from itertools import product

import numpy as np
import torch
import transformers
from measuring import arguments, describe_machine, timed

from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.editing.answers import ItemTokenizer
from syntactic_anomalies.models.editing.swaps import Swapper
from syntactic_anomalies.models.loaded import LoadedModel
from syntactic_anomalies.models.naming.reference import ModelRef
from syntactic_anomalies.pairs.counterfactuals.loading import load_intervention_data
from syntactic_anomalies.probes.directions import Training, mean_difference, random_directions

SUBJECTS = ("key", "letter", "teacher", "report", "window", "farmer", "picture", "road")
MODIFIERS = ("near the bridge", "behind the old house", "that the men from the city saw")
ENDS = ("here.", "not far from the station.")


def items_of(source, count):
    rows = [
        {
            "base": f"The {noun} {modifier} ___ {end}",
            "source": f"The {noun}s {modifier} ___ {end}",
            "base_answer": "is",
            "source_answer": "are",
        }
        for noun, modifier, end in product(SUBJECTS, MODIFIERS, ENDS)
    ]
    settings = {"configs": [], "columns": [], "min_distance": None, "reading": ReadOptions()}
    data = load_intervention_data(source or rows, with_pairs=False, **settings)
    return data.counterfactuals[0].items[:count]


def by_our_code(swapper, items):
    """The whole state and two directions. Returns their log odds, the rows and the directions."""
    sources = swapper.sources(items)
    training = Training(swapper, sources, sources)
    directions = [None, mean_difference(training), random_directions(training)]
    return swapper.log_odds(sources, directions)[1], sources, directions


@torch.no_grad()
def by_plain_hooks(network, sources, directions, is_causal):
    """Rows of one length are a batch. A causal model's head runs only at the last token."""
    depth, rows, device = network.config.num_hidden_layers, sources.rows, network.device
    lists = (module for module in network.modules() if isinstance(module, torch.nn.ModuleList))
    blocks, batches = next(each for each in lists if len(each) == depth), defaultdict(list)
    for number, row in enumerate(rows):
        batches[len(row.ids)].append(number)

    def run(numbers, hooks):
        handles = [blocks[layer].register_forward_hook(hook) for layer, hook in hooks.items()]
        ids = torch.tensor([rows[n].ids for n in numbers], device=device)
        logits = network(ids, **({"logits_to_keep": 1} if is_causal else {})).logits
        for handle in handles:
            handle.remove()
        columns = [0 if is_causal else rows[n].asked[0].column for n in numbers]
        answers = torch.tensor([[each.token for each in rows[n].asked] for n in numbers])
        found = logits[range(len(numbers)), columns].cpu().gather(1, answers)
        return found[:, 0] - found[:, 1]

    sites = torch.tensor([row.sites for row in rows])
    states = torch.empty(len(rows), depth, *directions[1].shape[1:], device=device)
    odds = torch.empty(len(rows), depth, sites.shape[1], len(directions))
    for numbers in batches.values():

        def reading(layer, numbers=numbers):
            def hook(block, inputs, output):
                states[numbers, layer] = output[torch.arange(len(numbers))[:, None], sites[numbers]]

            return hook

        run(numbers, {layer: reading(layer) for layer in range(depth)})
    for numbers, layer, position, kind in product(batches.values(), *map(range, odds.shape[1:])):
        gaps = (states[[n ^ 1 for n in numbers]] - states[numbers])[:, layer, position]
        if directions[kind] is not None:
            direction = directions[kind][layer, position].to(device)
            gaps = (gaps @ direction)[:, None] * direction

        def swap(block, inputs, output, columns=sites[numbers, position], gaps=gaps):
            output[range(len(gaps)), columns] += gaps

        odds[numbers, layer, position, kind] = run(numbers, {layer: swap})
    odds[1::2] *= -1
    return odds.view(-1, 2, *odds.shape[1:]).numpy()


def compare(name, items):
    processes = ProcessGroup.alone()
    with LoadedModel(ModelRef.of(name), processes, "float32", cache=False) as model:
        reruns, tokenizer = model.reruns, ItemTokenizer(model.scorer)
        swapper = Swapper(reruns, range(1, reruns.blocks.depth + 1), processes)
        items = [i for i in map(tokenizer, items) if list(map(len, i.answers)) == [1, 1]]
        by_our_code(swapper, items[:1])
        ours, (found, sources, directions) = timed(by_our_code, swapper, items)
    kind = "AutoModelForCausalLM" if reruns.is_causal else "AutoModelForMaskedLM"
    network = getattr(transformers, kind).from_pretrained(name, dtype=torch.float32)
    network.to(processes.device)
    plain, expected = timed(by_plain_hooks, network, sources, directions, reruns.is_causal)
    tokens = np.mean([len(row.ids) for row in sources.rows])
    print(f"{name}: {len(items)} items of {tokens:.0f} tokens, {found[0, 0].size} cells")
    print(
        f"  Ours took {ours:.1f} s and plain hooks {plain:.1f} s: {ours / plain:.2f} of the time. "
        f"Log odds differ by at most {np.abs(found - expected).max():.4f} nats."
    )


def main():
    models = "EleutherAI/pythia-70m,openai-community/gpt2,google-bert/bert-base-uncased"
    options = arguments(__doc__, data="", models=models, items=24)
    describe_machine()
    for name in options.models.split(","):
        compare(name, items_of(options.data, options.items))


if __name__ == "__main__":
    main()
