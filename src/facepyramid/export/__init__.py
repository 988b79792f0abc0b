"""From checkpoints to model folders: ONNX graphs and their quantisation."""
