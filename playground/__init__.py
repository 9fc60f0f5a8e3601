"""WebGL Tensor Playground: run tensor code as shaders and judge it against a CPU reference."""
