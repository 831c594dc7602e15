"""The recorded calls as a scenario."""
