# @package _global_
defaults:
  - /columns: names
  - _self_

task: benchmark

data:
  ontology: null # OBO
  id_map: null # a table whose rows list ids of one protein
  evidence: experimental # paper, experimental, cafa, all, or a list of codes

before: null # the earlier release
after: null # the later release, or the one dated GAF
date: null # YYYY-MM-DD: rows from this day on are new
protein_binding: keep # or drop, as CAFA3 did: MF targets that gained only GO:0005515
