"""An NLI corpus and word problems in, stress tests out."""
