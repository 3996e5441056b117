"""Convert a patch file for other runtimes."""
