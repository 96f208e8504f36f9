"""Neural networks from the Hugging Face Hub, run in ONNX Runtime rather than in PyTorch.

`hub` downloads a model, `conversion` has a child process convert it, `store` keeps the result, and
`network` runs it.
"""
