"""Vectors and pseudo-log-likelihood as one would write them with transformers."""

import torch


@torch.no_grad()
def plain_vectors(model, tokenizer, sentences):
    """Every layer's mean, in padded batches of 32."""
    layers = []
    for start in range(0, len(sentences), 32):
        inputs = tokenizer(sentences[start : start + 32], padding=True, return_tensors="pt")
        inputs = inputs.to(model.device)
        states = model.base_model(**inputs, output_hidden_states=True).hidden_states
        mask = inputs["attention_mask"][..., None]
        layers.append([((state * mask).sum(1) / mask.sum(1)).cpu() for state in states])
    return layers


@torch.no_grad()
def plain_log_prob(model, tokenizer, sentence):
    """One pass over a copy for each token, which is masked with the later pieces of its word."""
    encoded = tokenizer(sentence, return_tensors="pt")
    ids, words = encoded["input_ids"][0], torch.tensor(encoded.word_ids()[1:-1])
    copies, rows = ids.repeat(len(words), 1), torch.arange(len(words))
    copies[:, 1:-1][(words[:, None] == words).triu()] = tokenizer.mask_token_id
    logits = model(input_ids=copies.to(model.device)).logits[rows, rows + 1]
    return logits.log_softmax(1)[rows, ids[1:-1]].sum().item()
