"""`protect_files`: a `listing` turns the inputs into jobs, and the `task` does each one."""
