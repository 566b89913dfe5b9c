"""Published benchmarks: their conventions, their phenomena and others' figures on them."""
