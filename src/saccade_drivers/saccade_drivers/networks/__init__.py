"""Neural networks from the Hugging Face Hub, run in ONNX Runtime rather than in PyTorch.

`hub` downloads a model, `store` has a child process convert it once, and `network` runs the result.
"""
