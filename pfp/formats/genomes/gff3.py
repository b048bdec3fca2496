"""GFF3. gffutils parses each line, and the lines are kept as they stand, so that writing only adds to them.

Terms are added as Ontology_term and EC numbers as Dbxref. A product or a gene is added where there is none; beside
another one, it stands as pfp_product or pfp_gene.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from Bio.SeqFeature import AfterPosition, BeforePosition, CompoundLocation, SeqFeature, SimpleLocation
from Bio.SeqRecord import SeqRecord
from gffutils import constants
from gffutils.feature import feature_from_line

from pfp.errors import InputError
from pfp.formats.genomes.contigs import parse_contigs
from pfp.formats.genomes.genes import Additions, first
from pfp.formats.text import read_text

_FASTA_MARK = re.compile(r"^(?:##FASTA|>)", re.MULTILINE)
_TRANSCRIPTS = ("mRNA", "transcript")
_STRANDS = {"+": 1, "-": -1}
# GFF3 reserves the names that start with a capital.
_RENAMED = {"db_xref": "Dbxref", "note": "Note"}


@dataclass
class Gff3:
    """`lines` come before the `sequences`.

    Each of the records' features has its lines' numbers in `places`, by id().
    """

    lines: list[str]
    sequences: str
    records: list[SeqRecord]
    places: dict[int, list[int]] = field(default_factory=dict)

    def add(self, feature: SeqFeature, found: Additions) -> None:
        for number in self.places[id(feature)]:
            *columns, attributes = self.lines[number].split("\t")
            pairs = [pair for pair in attributes.split(";") if pair.strip() not in ("", ".")]
            _extend(pairs, "Ontology_term", found.terms)
            _extend(pairs, "Dbxref", [f"EC:{each}" for each in found.ec])
            for key, name in {"product": found.product, "gene": found.gene}.items():
                if name and name.lower() != (first(feature, key) or "").lower():
                    _extend(pairs, f"pfp_{key}" if key in feature.qualifiers else key, [name])
            self.lines[number] = "\t".join([*columns, ";".join(pairs) or "."])

    def text(self) -> str:
        version = [] if self.lines and self.lines[0].startswith("##gff-version") else ["##gff-version 3"]
        return "\n".join([*version, *self.lines, self.sequences])


def _escaped(value: object) -> str:
    return re.sub(r"[\x00-\x1f\x7f%;=&,]", lambda found: quote(found[0]), str(value))


def _extend(pairs: list[str], key: str, values: Iterable[str]) -> None:
    place = next((place for place, pair in enumerate(pairs) if pair.strip().startswith(f"{key}=")), len(pairs))
    given = pairs[place].partition("=")[2].split(",") if place < len(pairs) else []
    if new := [value for value in map(_escaped, values) if value not in given]:
        pairs[place : place + 1] = [f"{key}={','.join([*filter(None, given), *new])}"]


def has_sequences(path: Path) -> bool:
    return _FASTA_MARK.search(read_text(path)) is not None


def read_gff3(path: Path, fasta: Sequence[Path]) -> Gff3:
    """The sequences are those at its end, or else those in the `fasta` files."""
    text = read_text(path)
    cut = found.start() if (found := _FASTA_MARK.search(text)) else len(text)
    contigs = parse_contigs(text[cut:], path) if found else {}
    for file in fasta:
        contigs |= parse_contigs(read_text(file), file)
    gff = Gff3(text[:cut].rstrip("\n").split("\n"), text[cut:], list(contigs.values()))
    rows = {number: _parsed(line, path, number) for number, line in enumerate(gff.lines) if line.strip()[:1] not in "#"}
    by_id = {row.attributes["ID"][0]: row for row in rows.values() if row.attributes.get("ID")}
    for numbers in _grouped(rows, by_id):
        parts = [rows[number] for number in numbers]
        record = contigs.get(parts[0].seqid) or contigs.get(unquote(parts[0].seqid))
        if record is None:
            raise InputError.at(
                path, f"there is no sequence {parts[0].seqid}; give the FASTA of the same assembly", numbers[0] + 1
            )
        record.annotations |= {"topology": "circular"} if "Is_circular" in parts[0].attributes else {}
        if max(part.end for part in parts) > len(record) * (1 + ("topology" in record.annotations)):
            raise InputError.at(
                path, f"this lies beyond the end of {record.id}; give the FASTA of the same assembly", numbers[0] + 1
            )
        record.features.append(feature := _feature(parts, len(record), by_id))
        gff.places[id(feature)] = numbers
    return gff


def _parsed(line: str, path: Path, number: int) -> Any:
    columns = line.split("\t")
    if len(columns) != 9 or not (
        columns[3].isdecimal() and columns[4].isdecimal() and 0 < int(columns[3]) <= int(columns[4])
    ):
        raise InputError.at(
            path, "expected GFF3's nine columns, with a start and then an end; mend the line", number + 1
        )
    if re.match(r'\w+ "', columns[8]):
        raise InputError.at(path, "this is GTF; convert it to GFF3, as gffread does", number + 1)
    pairs = ";".join(pair.strip() for pair in columns[8].split(";") if "=" in pair)
    # Left to guess the dialect, gffutils takes a value with quotes for GTF.
    return feature_from_line("\t".join([*columns[:8], pairs]), dialect=constants.dialect)


def _grouped(rows: dict[int, Any], by_id: dict[str, Any]) -> Iterable[list[int]]:
    """The lines of each feature. Some tools give each piece of a transcript's CDS an ID of its own."""
    groups = defaultdict(list)
    for number, row in rows.items():
        parents = row.attributes.get("Parent", []) if row.featuretype == "CDS" else []
        transcripts = [each for each in parents if each not in by_id or by_id[each].featuretype in _TRANSCRIPTS]
        protein = tuple(row.attributes.get("protein_id", ()))
        for name in transcripts or row.attributes.get("ID") or parents or [number]:
            groups[row.seqid, row.featuretype, name, protein].append(number)
    return groups.values()


def _feature(parts: list[Any], length: int, by_id: dict[str, Any]) -> SeqFeature:
    # NCBI numbers the parts of a gene whose order their positions do not tell.
    if all("".join(part.attributes.get("part", ())).isdecimal() for part in parts):
        parts = sorted(parts, key=lambda part: int(part.attributes["part"][0]))
    elif len({part.strand for part in parts}) == 1:
        parts = sorted(parts, key=lambda part: part.start, reverse=parts[0].strand == "-")
    pieces = [piece for part in parts for piece in _locations(part, length)]
    qualifiers = {key: list(values) for key, values in parts[0].attributes.items()}
    if parts[0].featuretype == "CDS":
        qualifiers["codon_start"] = [str(int(parts[0].frame) + 1 if parts[0].frame in ("1", "2") else 1)]
        qualifiers |= {"pseudo": [""]} if _is_of_pseudogene(parts[0], by_id) else {}
    location = CompoundLocation(pieces) if len(pieces) > 1 else pieces[0]
    return SeqFeature(location, type=parts[0].featuretype, qualifiers=qualifiers)


def _locations(row: Any, length: int) -> list[SimpleLocation]:
    """Two, if it runs over the origin of a circular sequence."""
    strand = _STRANDS.get(row.strand)
    if row.end > length >= row.start:
        return [SimpleLocation(row.start - 1, length, strand), SimpleLocation(0, row.end - length, strand)][
            :: strand or 1
        ]
    start, end = (row.start - 1) % length, (row.end - 1) % length + 1
    start = BeforePosition(start) if "start_range" in row.attributes else start
    return [SimpleLocation(start, AfterPosition(end) if "end_range" in row.attributes else end, strand)]


def _is_of_pseudogene(row: Any, by_id: dict[str, Any]) -> bool:
    """Whether its transcript or its gene is marked as one."""
    for _ in range(2):
        if (row := by_id.get(next(iter(row.attributes.get("Parent", ())), ""))) is None:
            return False
        if row.featuretype.startswith("pseudogen") or row.attributes.get("pseudo") == ["true"]:
            return True
    return False


def as_gff3(records: Sequence[SeqRecord], source: str) -> Gff3:
    """Records from elsewhere, with their sequences."""
    names = [quote(str(record.id), safe=":^*$@!+?|") for record in records]
    regions = [f"##sequence-region {name} 1 {len(record)}" for name, record in zip(names, records, strict=True)]
    fasta = "".join(
        f">{name}\n{_wrapped(each)}" for name, each in zip(names, records, strict=True) if each.seq and each.seq.defined
    )
    gff = Gff3(["##gff-version 3", *regions], f"##FASTA\n{fasta}" if fasta else "", list(records))
    for name, record in zip(names, records, strict=True):
        for number, feature in enumerate(record.features, start=1):
            lines = _lines(feature, f"{name}\t{source}", f"{record.id}_{number}")
            gff.places[id(feature)] = list(range(len(gff.lines), len(gff.lines) + len(lines)))
            gff.lines += lines
    return gff


def _wrapped(record: SeqRecord) -> str:
    bases = str(record.seq)
    return "".join(f"{bases[start : start + 80]}\n" for start in range(0, len(bases), 80))


def _lines(feature: SeqFeature, opening: str, name: str) -> list[str]:
    pairs, lines, done = [f"ID={_escaped(name)}"], [], 1 - int(first(feature, "codon_start") or 1)
    for key, values in feature.qualifiers.items():
        _extend(pairs, _RENAMED.get(key, key.lower()), [value or "true" for value in values])
    parts = feature.location.parts
    for number, part in enumerate(parts, start=1):
        start, end = int(part.start) + 1, max(int(part.end), int(part.start) + 1)
        own = [f"start_range=.,{start}"] * isinstance(part.start, BeforePosition)
        own += [f"end_range={end},."] * isinstance(part.end, AfterPosition)
        own += [f"part={number}"] * (len(parts) > 1)
        kind, phase = (
            "region" if feature.type == "source" else feature.type,
            -done % 3 if feature.type == "CDS" else ".",
        )
        columns = opening, kind, start, end, ".", "-" if part.strand == -1 else "+", phase, ";".join(pairs + own)
        lines.append("\t".join(map(str, columns)))
        done += len(part)
    return lines
