"""The data pass: an untimed run of the machine program, which moves values and their origins."""
