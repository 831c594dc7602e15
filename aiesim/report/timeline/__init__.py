"""The timeline of a traced run, drawn from what the engine recorded."""
