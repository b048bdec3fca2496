# Each key names a column where a table's header leaves doubt. It applies to every table that has such a column, and
# takes a list if tables differ. The name none says that no column holds the field.
protein: null
term: null # a list of columns of one table reads them all
score: null
label: null # 1 for an annotation, 0 for none
evidence: null
qualifier: null
taxon: null
date: null
weight: null # information accretion
group: null
domain: null
start: null
end: null
query: null # this and the next four are for hits
subject: null
identity: null
length: null
bits: null
sample: null
uberon: null
tissue: null # this and the next are for expression with one row a tissue
tpm: null
