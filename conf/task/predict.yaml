# @package _global_
defaults:
  - /cafa: entry
  - /filip: tissues
  - /columns: names
  - _self_

task: predict
question: null # default: the one that the model was trained for

model: null # a folder written by task=train, or swissprot for the standard model
url: null # for model=swissprot, a mirror's address of uniprot_sprot.dat.gz, with the other files beside it
allow: [] # the classes of your own that the model may import, as module.Class

data:
  id_map: null # a table whose rows list ids of one protein

query:
  # These two may each be a file, a folder, a glob or a list. Each file is a genome.
  sequences: null # protein FASTA
  genome: null # GenBank, GFF3 with its sequences, or a prokaryote's contigs
  genetic_code: null # NCBI's translation table, for genes that name none
  taxon: null # an NCBI id or a scientific name; default: each header's OX=, or else inferred from the hits
  terms: null # the only terms allowed, with their ancestors: a list or a file
  known: null # annotations that the queries have, or none; for CAFA, a query in the reference brings its own
  embeddings: null # a file, the name of an ESM-2 model, or none; default: computed by the ESM-2 of the training width
  hits: null # BLAST tabular hits against the training proteins, in place of running DIAMOND
  domains: null
  scores: null # the outside tool's predictions
  features: null

threshold: null # the score that makes a call; default: the model's own for each aspect
format: null # one or several of tsv, gaf, gff3, genbank, gmt, topgo, kaggle and cafa3; default: tsv
slim: null # an OBO file, or a subset of the model's ontology; default: goslim_generic

cluster:
  jobs: 50 # with hydra/launcher=submitit_slurm, the most array tasks
