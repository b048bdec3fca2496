"""Where GO, UniProt and NCBI publish their files."""

from __future__ import annotations

import re
from typing import NamedTuple

from pfp.errors import SettingsError


class Published(NamedTuple):
    """A file's name and address. Those with an `example` stand for many, one for each name."""

    file: str
    url: str
    example: str | None = None

    def named(self, what: str, name: str | None) -> Published:
        if not self.example and name is not None:
            raise SettingsError(f"what={what} takes no name; leave it out")
        if self.example and not re.fullmatch(r"\w+", name or ""):
            raise SettingsError(f"what={what} needs a name, such as name={self.example}")
        spellings = {"lower": str(name).lower(), "upper": str(name).upper()}
        return Published(self.file.format(**spellings), self.url.format(**spellings))


ONTOLOGY = Published("go-basic.obo", "https://purl.obolibrary.org/obo/go/go-basic.obo")
GOA = Published("goa_{lower}.gaf.gz", "https://ftp.ebi.ac.uk/pub/databases/GO/goa/{upper}/goa_{lower}.gaf.gz", "human")
PROTEOME = Published(
    "{upper}.fasta.gz",
    "https://rest.uniprot.org/uniprotkb/stream?format=fasta&compressed=true&query=proteome:{upper}",
    "UP000000625",
)
SWISSPROT = Published(
    "uniprot_sprot.dat.gz",
    "https://ftp.uniprot.org/pub/databases/uniprot/current_release/knowledgebase/complete/uniprot_sprot.dat.gz",
)
_GO_SOURCES = "https://raw.githubusercontent.com/geneontology/go-ontology/master/src"
TAXONOMY = Published("taxdump.tar.gz", "https://ftp.ncbi.nlm.nih.gov/pub/taxonomy/taxdump.tar.gz")
CONSTRAINTS = (
    Published("only_in_taxon.tsv", f"{_GO_SOURCES}/taxon_constraints/only_in_taxon.tsv"),
    Published("never_in_taxon.tsv", f"{_GO_SOURCES}/taxon_constraints/never_in_taxon.tsv"),
    Published("go-taxon-groupings.obo", f"{_GO_SOURCES}/ontology/imports/go-taxon-groupings.obo"),
)
