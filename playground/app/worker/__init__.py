"""What runs in the page's worker, apart from the panes: its door to the page, and its commands."""
