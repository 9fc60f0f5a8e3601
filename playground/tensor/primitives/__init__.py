"""The few operations that every op is built from. Each has its NumPy reference and its GLSL."""
