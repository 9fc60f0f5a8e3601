"""The Panel app. Only `layout` and the views below it import Panel; the rest runs in CPython."""
