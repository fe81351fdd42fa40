"""Local image and text encoders."""

import os

# Else ONNX Runtime gives this machine an id and reports to Microsoft. It reads this once, as it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
