"""The Panel app. `session`, `gallery` and `picture` import no Panel, and run in CPython too."""
