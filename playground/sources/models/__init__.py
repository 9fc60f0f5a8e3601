"""tf.js graph models. A model becomes a script with its weights as inputs, and runs as one."""
