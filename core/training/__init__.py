"""Train a patch for an encoder and a labels file. Needs the `train` extra."""
