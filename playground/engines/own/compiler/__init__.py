"""From primitives to a Plan: layouts, passes, fusion and GLSL."""
