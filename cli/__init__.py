"""The `crackflow` command."""
