"""What a design needs, against what the device has."""
