# @package _global_
defaults:
  - /data: proteins
  - /folds: auto
  - /learners: [nb, lr, sgd, vp, ab, c45, lb, rt, rf, ripper, part, knn]
  - /filip: tissues
  - /columns: names
  - _self_

task: train
question: function # what a protein does; +experiment=cafa asks what experiments will show next

data:
  evidence: null # default: all, or with +experiment=cafa the codes that CAFA counts
  constraints: null # the folder of GO's taxon constraints

model: null # the folder to write; default: model/ in out
overwrite: false # whether to replace a model that is there
predictors: null # default: the usual ones whose evidence is at hand, and your own
own: {} # your own predictors by name, each with a _target_
stack: true # false: a model of one predictor, with its scores as they are
held_out: 20000 # the most proteins that the stack learns from and is validated on

# These, and the learners, are for the predictor term_ensemble. They mean what they do in a study.
terms:
  only: null
  min_positives: 201
labels:
  unannotated: negative
features: [3mers]
ensemble: stack_lr
bags:
  count: 10
  bootstrap: false

cluster:
  jobs: 50 # with hydra/launcher=submitit_slurm, the most array tasks for searches and embeddings
