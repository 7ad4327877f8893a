"""The op API. Each function adds the nodes that its namesake in TensorFlow does, under the same names."""
