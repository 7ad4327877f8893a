"""Control flow, tf.data, modules, checkpoints and SavedModel."""
