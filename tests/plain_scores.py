"""Log-probabilities by the plainest loop: one forward pass for each sentence or masked token."""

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
