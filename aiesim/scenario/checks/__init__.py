"""What a scenario alone shows to be wrong. Whether the hardware can run it is for `compile` to say."""
