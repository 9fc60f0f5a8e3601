"""ONNX models. All but `stored` imports protobuf, which the page's start must do without."""
