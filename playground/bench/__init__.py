"""What `playground bench` measures."""
