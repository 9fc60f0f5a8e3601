"""Reading and rewriting shaders, and what drivers say of them."""
