// AssemblyScript. The module works in Python's own memory, on the addresses of NumPy's arrays, so
// it must have no heap and no static data.
export * from "./axes";
export * from "./copies";
export * from "./elementwise";
export * from "./products";
export * from "./rows";
export * from "./searches";
