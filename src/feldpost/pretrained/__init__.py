"""The pretrained SigLIP network: the publisher's weights, and the ONNX graphs built from them."""

import os

# ONNX Runtime reads this as it loads; its `disable_telemetry_events` comes too late for the first event.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
