"""Changes to rules, watches and examples: checked, tried on recordings, logged and undone."""
