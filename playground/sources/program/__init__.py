"""Real JavaScript: its text before the browser runs it, and the Graph of what it ran."""
