"""The `briarpatch` command: one module per subcommand."""
