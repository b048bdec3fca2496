# @package _global_
task: fetch

what: null # ontology, goa, proteome or training
name: null # for goa, a species such as human; for proteome, an id such as UP000000625
url: null # in place of the usual address; with what=training, the other files must lie beside it
