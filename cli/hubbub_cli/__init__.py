"""The `hubbub` command: it parses, calls and prints."""
