"""Our own engine, and the compiler that writes its shaders."""
