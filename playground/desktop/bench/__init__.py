"""The benchmarks that need a browser of their own."""
