# @package _global_
defaults:
  - /data: proteins
  - /filip: tissues
  - /cafa: entry
  - /columns: names
  - _self_

task: filip

predictors: [dcgo]
query:
  sequences: null # default: cafa.targets
  domains: null # default: data.domains
  taxon: null
truth: null
known: null
