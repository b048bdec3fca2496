# Sequences and annotations may each be a file, a folder, a glob or a list.
sequences: null # protein FASTA
annotations: null # GAF, or a table of proteins and terms
ontology: null # OBO
evidence: paper # paper, experimental, cafa, all, or a list of codes
taxa: null # tables of each protein's taxon, or of each taxon's domain of life
taxonomy: null # NCBI's taxdump.tar.gz
id_map: null # a table whose rows list ids of one protein

# Evidence. For several sources of a kind, name each, as in data.scores.deepgo=FILE.
embeddings: null # a file of embeddings, or the name of an ESM-2 model
domains: null # InterProScan TSV, HMMER --domtblout, or a table
hits: null # BLAST tabular hits of the proteins against themselves, in place of running DIAMOND
scores: null # an outside tool's out-of-fold predictions for these proteins
features: null # a table of your own features
