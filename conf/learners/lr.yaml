lr:
  _target_: pfp.learners.Logistic
  C: 10.0
  epochs: 6
