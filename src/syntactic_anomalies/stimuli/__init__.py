"""What `surprisal` reads: texts, the designs of experiments, and formulas over their regions."""
