"""Starting and reaching a browser."""
