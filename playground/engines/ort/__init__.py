"""A real release of ONNX Runtime Web as an engine. Its other half is `static/ort/`."""
