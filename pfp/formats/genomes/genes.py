"""The coding sequences of a genome's records, their proteins, and what is added to them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from Bio.Data import CodonTable
from Bio.Seq import Seq, UndefinedSequenceError
from Bio.SeqFeature import ExactPosition, SeqFeature
from Bio.SeqRecord import SeqRecord

from pfp.errors import InputError

GENETIC_CODES = tuple(CodonTable.unambiguous_dna_by_id)
# It translates as the standard code does, and knows the other start codons of prokaryotes and plastids.
USUAL_CODE = 11
_ID_KEYS = ("protein_id", "locus_tag", "ID", "Parent", "gene")


class Additions(NamedTuple):
    """What was found for one protein."""

    terms: Sequence[str]
    ec: Sequence[str]
    product: str | None
    gene: str | None


@dataclass
class Gene:
    """A coding sequence that is no pseudogene. Its `id` is unique in the genome."""

    id: str
    record: SeqRecord
    feature: SeqFeature

    def qualifier(self, key: str) -> str | None:
        return first(self.feature, key)

    @property
    def taxon(self) -> int | None:
        for feature in self.record.features[:2]:
            for link in (*feature.qualifiers.get("db_xref", ()), *feature.qualifiers.get("Dbxref", ())):
                if found := re.fullmatch(r"taxon:(\d{1,9})", link):
                    return int(found[1])
        return None

    def protein(self, path: Path, genetic_code: int | None) -> str:
        """Its /translation, or else its own. A stop within it becomes X."""
        try:
            residues = self.qualifier("translation") or self._translated(genetic_code or USUAL_CODE)
        except UndefinedSequenceError as error:
            problem = f"{self.id} has neither a translation nor a sequence; download the full GenBank record"
            raise InputError.at(path, problem) from error
        except (KeyError, ValueError, CodonTable.TranslationError) as error:
            raise InputError.at(path, f"{self.id} cannot be translated ({error}); mend its CDS") from error
        return re.sub("[^A-Z]", "X", "".join(residues.split()).upper().rstrip("*"))

    def _translated(self, genetic_code: int) -> str:
        table = CodonTable.ambiguous_dna_by_id[int(self.qualifier("transl_table") or genetic_code)]
        skipped = int(self.qualifier("codon_start") or 1) - 1
        bases = str(self.feature.extract(self.record.seq)).upper()[skipped:]
        residues = str(Seq(bases[: len(bases) // 3 * 3]).translate(table))
        opening = self.feature.location.parts[0]
        is_whole = not skipped and isinstance(opening.end if opening.strand == -1 else opening.start, ExactPosition)
        return f"M{residues[1:]}" if is_whole and bases[:3] in table.start_codons else residues


def first(feature: SeqFeature, key: str) -> str | None:
    return next(iter(feature.qualifiers.get(key, ())), None)


def is_pseudo(feature: SeqFeature) -> bool:
    return "pseudogene" in feature.qualifiers or first(feature, "pseudo") not in (None, "false")


def genes_of(records: Iterable[SeqRecord]) -> list[Gene]:
    """Each is named by its protein_id, locus_tag or ID. A name that is taken gets a number."""
    coding = [
        (record, feature)
        for record in records
        for feature in record.features
        if feature.type == "CDS" and feature.location is not None and not is_pseudo(feature)
    ]
    genes, taken = [], Counter[str]()
    for record, feature in coding:
        given = next(filter(None, (first(feature, key) for key in _ID_KEYS)), None)
        name = wanted = "_".join((given or f"{record.id}_{int(feature.location.start) + 1}").split())
        while taken[name]:
            taken[wanted] += 1
            name = f"{wanted}_{taken[wanted]}"
        taken[name] += 1
        genes.append(Gene(name, record, feature))
    return genes
