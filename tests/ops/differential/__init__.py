"""Runs programs on the embedded engine and on TensorFlow, and compares what they do."""
