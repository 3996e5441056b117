"""Protect or check many files, on this machine's threads or on a Dask cluster.

`protect` and `check` each list their `inputs`, and hand a task to the `workers`. A task reads from
`folders`, opens `shards` and `video`, and publishes through `outputs`.
"""
