"""Speed and accuracy targets, measured beside the peers: `python -m benchmarks.targets`."""
