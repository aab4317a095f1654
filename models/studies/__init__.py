"""The experiments of the four papers: their samples, splits, recipes, comparisons and metrics."""
