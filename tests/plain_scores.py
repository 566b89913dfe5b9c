"""Log-probabilities by the plainest loop: one forward pass for each sentence or masked token."""

from itertools import pairwise

import torch


@torch.no_grad()
def causal(model, ids):
    """Of each token but the first."""
    log_probs = model(torch.tensor([ids])).logits[0].log_softmax(-1)
    return [log_probs[place, token].item() for place, token in enumerate(ids[1:])]


@torch.no_grad()
def masked(model, tokenizer, sentence, whole_words, start=0):
    """Of the words from the character `start` on."""
    encoded, total = tokenizer(sentence), 0
    words = encoded.word_ids()
    for place, word in enumerate(words):
        if word is None or encoded.token_to_chars(place).start < start:
            continue
        ids = torch.tensor([encoded.input_ids])
        for later in range(place, len(words)):
            if later == place or (whole_words and words[later] == word):
                ids[0, later] = tokenizer.mask_token_id
        total += model(ids).logits[0, place].log_softmax(-1)[encoded.input_ids[place]].item()
    return total


@torch.no_grad()
def word_bits(model, tokenizer, text, context="", corrected=True, space="Ġ"):
    """Each word's surprisal after the start token, by Pimentel & Meister's formula."""
    words, before = text.split(), context.split()
    ends = [
        len(tokenizer(" ".join([*before, *words[:n]]), add_special_tokens=False).input_ids)
        for n in range(len(words) + 1)
    ]
    ids = tokenizer(" ".join([*before, *words]), add_special_tokens=False).input_ids
    probabilities = model(torch.tensor([[tokenizer.bos_token_id, *ids]])).logits[0].softmax(-1)
    pieces = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    spaced = probabilities[:, [piece.startswith(space) for piece in pieces]].sum(1)
    ended, found = spaced + probabilities[:, tokenizer.eos_token_id], []
    for start, end in pairwise(ends):
        bits = -sum(probabilities[n, ids[n]].log2() for n in range(start, end))
        if corrected:
            given = ended[start] if pieces[ids[start]].startswith(space) else 1 - spaced[start]
            bits += given.log2() - ended[end].log2()
        found.append(bits.item())
    return found
