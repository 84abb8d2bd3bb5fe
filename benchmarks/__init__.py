"""Speed targets, as ratios to a peer measured in the same run. Run `python -m benchmarks`."""
