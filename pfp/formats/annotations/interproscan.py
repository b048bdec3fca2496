"""InterProScan's TSV: 11 to 15 columns, of which the second is an MD5 sum. With -goterms the 14th holds terms."""

from __future__ import annotations

from pfp.formats.annotations.plain import only_go_ids
from pfp.formats.layout import Layout

SIGNATURE = r"[^\t]+\t[0-9a-fA-F]{32}\t\d+\t"
INTERPROSCAN = Layout(
    "InterProScan's TSV",
    ("protein", "term"),
    orders=(("protein", *[""] * 12, "term", ""),),
    signature=SIGNATURE,
    tidy=only_go_ids,
)
