# @package _global_
defaults:
  - /cafa: entry
  - /filip: tissues
  - /columns: names
  - _self_

task: predict

model: null # a folder written by task=train

data:
  id_map: null # a table whose rows list ids of one protein

query:
  sequences: null # protein FASTA: a file, a folder, a glob or a list
  embeddings: null # a file, or the name of an ESM-2 model; default: computed by the ESM-2 of the training width
  domains: null
  hits: null # BLAST tabular hits against the training proteins, in place of running DIAMOND
  scores: null # the outside tool's predictions
  taxon: null # an NCBI id, or bacteria, archaea or eukaryota; default: each header's OX=
  terms: null # the only terms allowed, with their ancestors: a list or a file

threshold: null # the score that makes a call; default: the model's own for each aspect
format: tsv # tsv, gaf, kaggle or cafa3
