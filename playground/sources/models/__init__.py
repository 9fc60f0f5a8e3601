"""tf.js models. A graph model becomes a script, and a layers model a program."""
