"""The measurements of docs/benchmarks.md. Each module runs alone, and prints Markdown tables."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime reads it when it is imported.
os.environ.setdefault("OPENCV_LOG_LEVEL", "ERROR")  # YuNet warns each time it is loaded.
