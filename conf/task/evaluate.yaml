# @package _global_
defaults:
  - /columns: names
  - _self_

task: evaluate

data:
  ontology: null # OBO
  id_map: null # a table whose rows list ids of one protein
  evidence: cafa # which rows of truth and known count, if they carry evidence codes
  sequences: null # for the baselines: the protein FASTA and the annotations that they are trained on
  annotations: null

query:
  sequences: null # for the baselines: the FASTA of the truth's proteins

truth: null # a table of proteins and terms, or GAF
predictions: null # a file, or a folder with one file a method
baselines: [] # naive, blast or both, to score beside the predictions
ia: null # information accretion, for weighted Fmax and Smin
known: null # annotations known beforehand, which count for nothing
groups: null # a table of proteins and their species or group
terms: null # the only terms that count: a list or a file

preset: cafa3 # cafa2, cafa3, cafa5 or cafaeval
# Each of these four, if set, replaces the preset's own.
step: null # between thresholds
roots: null # exclude, weightless or count
propagation: null # max or fill
max_terms: null # a protein and aspect

mode: full # or partial: only proteins with a prediction
norm: cafa # over whom to average: cafa, pred or gt
resamples: 1000 # for intervals and comparisons; 0 for none
confidence: 0.95
figures: false # also save the charts as PDF and PNG
