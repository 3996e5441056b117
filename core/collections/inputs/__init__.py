"""Find the files that the inputs stand for, and tell what each one is."""
