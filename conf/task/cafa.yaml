# @package _global_
defaults:
  - /data: proteins
  - /cafa: entry
  - /columns: names
  - _self_

task: cafa
question: cafa

cafa:
  folder: null # Kaggle's data, or one release of LAFA's. The keys under data and query win over its files

data:
  evidence: cafa
  constraints: null

# These mean what they do in task=predict.
query:
  sequences: null
  taxon: null
  terms: null
  known: null # default: the folder's GOA file. Training reads it too
  embeddings: null
  hits: null
  domains: null
  scores: null
  features: null

held_out: 20000 # the most proteins that the stack learns from and is validated on
format: kaggle # one or several of kaggle, which LAFA takes too, cafa3 and tsv

cluster:
  jobs: 50 # with hydra/launcher=submitit_slurm, the most array tasks
