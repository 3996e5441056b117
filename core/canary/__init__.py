"""Test with canaries whether a trained generator leaks its training data.

`planting` adds secrets to a table and records them in a `plan`, and `replays` counts what comes
back: from anybody's synthesizer in `scoring`, and from our own in `experiment`. `membership` asks
the same of a patch. Only those last two need PyTorch.
"""
