"""The choice of words that serve as attributes."""

GREEDY_METHODS = ("submodular", "no-discrimination", "no-diversity", "no-saliency")
METHODS = (*GREEDY_METHODS, "mrmr", "mcfs", "llc-fs", "mincorr")
