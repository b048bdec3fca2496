# @package _global_
defaults:
  - /data: proteins
  - /learners: [nb, lr, sgd, vp, ab, c45, lb, rt, rf, ripper, part, knn]
  - /filip: tissues
  - /columns: names
  - _self_

task: train

data:
  scores: null # an outside tool's out-of-fold predictions for these proteins

model: null # the folder to write; default: model/ in out
overwrite: false # whether to replace a model that is there
predictors: null # default: all whose inputs are at hand, except term_ensemble
stack: true # false: a model of one predictor, with its scores as they are
held_out: 20000 # the most proteins that the stack learns from and is validated on

# These, and the learners, are for the predictor term_ensemble.
terms:
  only: null
  min_positives: 201
ensemble: stack_lr
bags:
  count: 10
  bootstrap: false
