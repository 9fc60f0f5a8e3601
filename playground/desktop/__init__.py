"""What runs outside the browser: the command line, its driver and the build."""
