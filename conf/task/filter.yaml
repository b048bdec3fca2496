# @package _global_
defaults:
  - /filip: tissues
  - /cafa: entry
  - /columns: names
  - _self_

task: filter

data:
  ontology: null # OBO
  id_map: null # a table whose rows list ids of one protein

predictions: null # any file that task=evaluate reads
truth: null # with it, the report says what the filter gained
known: null # annotations known beforehand, which count for nothing
format: tsv # tsv, kaggle or cafa3
