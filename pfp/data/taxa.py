"""NCBI taxa and their domains of life."""

from __future__ import annotations

from pathlib import Path

from pfp.formats.taxa import read_taxa

# Each domain's own NCBI id.
DOMAINS = {"bacteria": 2, "archaea": 2157, "eukaryota": 2759}
_COMMON = {
    "bacteria": (
        *(287, 562, 632, 1280, 1352, 1423, 1773, 71421, 83332, 83333, 83334, 85962, 93061, 99287, 100226, 160488),
        *(170187, 171101, 208963, 208964, 224308, 242231, 243273, 243277, 246196, 257313, 269482, 272563, 272620),
        *(300267, 300852, 301447, 400667, 441771, 511145, 1111708),
    ),
    "archaea": (64091, 69014, 186497, 243232, 273057, 309800),
    "eukaryota": (
        *(3055, 3702, 4577, 4896, 4932, 6239, 7227, 7955, 8355, 9031, 9606, 9615, 9823, 9913, 9986, 10090, 10116),
        *(36329, 39947, 44689, 237561, 284812, 559292),
    ),
}


def taxon_domains(table: Path | None) -> dict[int, int]:
    """Each known taxon's place in `DOMAINS`. Taxa outside the three, such as viruses, have none."""
    places = {name: place for place, name in enumerate(DOMAINS)}
    known = {taxon: name for name in DOMAINS for taxon in (DOMAINS[name], *_COMMON[name])}
    given = read_taxa(table, DOMAINS) if table else {}
    return {taxon: places[name] for taxon, name in (*known.items(), *given.items()) if name in places}
