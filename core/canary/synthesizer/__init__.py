"""A small neural synthesizer that spells a table's rows one character at a time."""
