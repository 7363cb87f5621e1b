"""The SigLIP network: its weights, its ONNX graphs and running them."""
