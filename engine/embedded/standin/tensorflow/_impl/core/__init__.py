"""Tensors, variables, graphs, tf.function and gradient tapes."""
