"""GO's evidence code for each term of the Evidence and Conclusion Ontology that GO's sources use.

The pairs are those of ECO's gaf-eco-mapping-derived.txt and of GO's eco-usage-constraints.yaml.
"""

from __future__ import annotations

import polars as pl

_NUMBERS = {
    "EXP": "269 288 1043 1146 1147 1149 1160 1169 1171 1175 1177-1179 1184 1186 1189 1228 1230 1236-1238 1240 1247 "
    "1250-1253 1255 1257-1260 1265 1270 1272 1273 1808 5523 5525 5527 5530 5542 5543 5581 5613 5615-5617 5629 5633 "
    "5636 5641 5642 5645 5648 5660 5661 5664 5666 5667 5670 5672 5674 5676 5802 5804 6002 6033",
    "IDA": "279 314 1138-1145 1148 1153-1159 1162 1163 1165 1166 1173 1174 1176 1187 1190-1222 1231-1235 1239 1241 "
    "1243 1245 1246 1248 1249 1254 1256 1261-1264 1268 1271 1807 5501 5579 5580 5589 5590 5592 5595 5597 5601 5611 "
    "5614 5620 5632 5638 5644 5801 6003-6009 6013 6015 6021 6023 6025 6027 6029 6031 6035 6037 6039 6041 6042 6044 "
    "6046 6048",
    "IPI": "353 1150-1152 1164 1170 1180 1181 1183 1188 1226 1227 1229 1242 1244 1269 5626 5627 5631 5634 5640 5643 "
    "5647 5652 5656 5669 5805 6011 6030",
    "IMP": "315 1161 1167 1168 1223-1225 1266 5612 5668 6049-6052",
    "IGI": "316",
    "IEP": "270 1172 1182 1185 1267 5653 5657",
    "HTP": "6056",
    "HDA": "7005",
    "HMP": "7001",
    "HGI": "7003",
    "HEP": "7007",
    "ISS": "250 5546 5610",
    "ISO": "266 5544",
    "ISA": "30-32 247 329 330 5556 5558 5560 5654",
    "ISM": "255 257 260 262 264 5622 5624 5649 5658 5662",
    "IGC": "317 354",
    "IBA": "318",
    "IBD": "319",
    "IKR": "320",
    "IRD": "321",
    "RCA": "245",
    "TAS": "304 6017",
    "NAS": "303 5547",
    "IC": "305 306 1828 6019",
    "ND": "307",
    "IEA": "203 209-211 213 246 248 249 251 254 256 258 259 261 263 265 313 322 323 331 332 347 348 350 363 364 366 "
    "501 7322 7669 7826",
}
EVIDENCE_CODES = tuple(_NUMBERS)


def _codes() -> dict[str, str]:
    codes: dict[str, str] = {}
    for code, spans in _NUMBERS.items():
        for span in spans.split():
            first, _, last = span.partition("-")
            codes |= {f"ECO:{number:07}": code for number in range(int(first), int(last or first) + 1)}
    return codes


_CODES = _codes()


def go_codes(evidence: pl.Expr) -> pl.Expr:
    """In upper case, with each ECO term that is listed here as its code."""
    plain = evidence.str.normalize("NFKC").str.strip_chars_end(".")
    return plain.str.to_uppercase().str.replace("ECO_", "ECO:", literal=True).replace(_CODES)
