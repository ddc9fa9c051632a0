"""Looking at runs: summaries, the plot of a result, and the live view."""
