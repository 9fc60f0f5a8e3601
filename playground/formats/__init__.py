"""The formats that leave the playground and must stay readable for good."""
