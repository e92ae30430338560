"""From a file to its factors: image decoding, the bundle, and its ONNX Runtime session."""
