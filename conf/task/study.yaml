# @package _global_
defaults:
  - /data: proteins
  - /folds: random
  - /learners: [nb, lr, sgd, vp, ab, c45, lb, rt, rf, ripper, part, knn]
  - /columns: names
  - _self_

task: study

data:
  table: null # ARFF, CSV or Parquet: a whole binary problem, in place of proteins
  label: null # its label column; default: one named label or class
  positive: null # the label of positives; default: 1, pos, true or yes
  id: null # its id column
  fold: null # its fold column

terms:
  only: null # a list or a file; default: every term that the rule below admits
  min_positives: 201
  max_positives: null
  aspects: [MF, BP]

labels:
  unannotated: negative # or drop

bags:
  count: 10
  bootstrap: false

features: [3mers] # any of 1mers to 5mers, embeddings, domains, table, alignment

# These are ranked beside the learners and the ensembles.
predictors: [] # predictors of the whole ontology, such as alignment_knn, dcgo, and the model's stack
own: {} # your own predictors by name, each with a _target_

focus: null # the methods that the report sets against each of the others; default: your own

# The sweep runs over these two. A job takes a group of terms, each with all its ensembles.
term: null # default: every selected term
ensemble: [mean, ces, stack_lr, stack_nb, stack_rf, stack_sgd, stack_ab, stack_lb, stack_dt, stack_knn]

cluster:
  jobs: 50 # the most array tasks; never more than the site's MaxArraySize
