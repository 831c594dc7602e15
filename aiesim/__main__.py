from aiesim.cli.main import script

script()
