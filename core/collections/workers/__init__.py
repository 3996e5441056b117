"""Run a task on many files: `dispatch` feeds them to a `pool`, in which each `worker` runs."""
