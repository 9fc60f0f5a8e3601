"""What each op means: its arguments, its reference, its error bound and its kernel."""
