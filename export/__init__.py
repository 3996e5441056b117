"""Convert a patch for other runtimes.

`model` writes one ONNX graph from `view`, `precision` and `painting`, and `agreement` checks it.
`writing` saves it or builds an engine from it, and `web` puts it behind the page in `page/`.
"""
