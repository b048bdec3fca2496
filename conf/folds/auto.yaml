# For training: by clade if there is a taxonomy, and otherwise at random.
kind: auto
inner: 5
