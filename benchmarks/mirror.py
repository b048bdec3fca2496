"""A local stand-in for the sites that task=fetch reads, with their habits and their faults."""

import gzip
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import polars as pl

FAILED_STREAM = b"\n\nError encountered when streaming data. Please try again later.\n"


def swissprot_file(proteins: pl.DataFrame, annotations: pl.DataFrame) -> bytes:
    """Swiss-Prot's flat file, gzipped, for proteins and rows of protein, term and evidence. All count as bacterial."""
    lines = annotations.group_by(id="protein").agg(
        go=pl.format("DR   GO; {}; F:name; {}:UniProtKB.\n", "term", "evidence").str.join()
    )
    named = {"product": "DE   RecName: Full={};\n", "gene": "GN   Name={};\n"}
    entry = pl.concat_str(
        pl.format("ID   {}_BACT   Reviewed;\nAC   {}; Q00000;\nDT   22-JAN-2014, entry version 1.\n", "id", "id"),
        *(pl.format(line, name) for name, line in named.items() if name in proteins.columns),
        pl.format("OC   Bacteria; Pseudomonadota.\nOX   NCBI_TaxID={} ", "taxon") + "{ECO:0000312};\n",
        pl.format("{}SQ   SEQUENCE\n     {}\n//\n", "go", "sequence"),
        ignore_nulls=True,
    )
    return gzip.compress("".join(proteins.join(lines, on="id").sort("id").select(entry).to_series()).encode(), 1)


@dataclass
class Mirror:
    """Serves `folder`. Like GO's host, it refuses the default User-Agent of Python's libraries.

    Under /stream/ it answers as UniProt's stream does: in chunks, with no length and no ranges. `faults` lists what
    goes wrong with the next requests for each file: "cut", "busy", or "failed stream".
    """

    folder: Path
    address: str = ""
    faults: dict[str, list[str]] = field(default_factory=dict)
    requests: list[tuple[str, str | None]] = field(default_factory=list)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def __init__(self, mirror: Mirror, *arguments):
        self.mirror = mirror
        super().__init__(*arguments)

    def log_message(self, *_):
        pass

    def do_GET(self):
        path = self.mirror.folder / Path(self.path).name
        self.mirror.requests.append((path.name, self.headers["Range"]))
        fault = (self.mirror.faults.get(path.name) or [None]).pop(0)
        if self.headers.get("User-Agent", "python").lower().startswith("python"):
            self.send_error(403)
        elif fault == "busy" or not path.is_file():
            self.send_error(503 if fault else 404)
        elif self.path.startswith("/stream/"):
            self.send_stream(path.read_bytes(), fault)
        else:
            self.send_file(path, fault)
        self.close_connection = True

    def begin(self, status: int, headers: dict):
        self.send_response(status)
        for name, value in (headers | {"Connection": "close"}).items():
            self.send_header(name, value)
        self.end_headers()

    def send_stream(self, content: bytes, fault: str | None):
        if fault == "failed stream":
            content = gzip.compress(gzip.decompress(content)[:-3] + FAILED_STREAM)
        self.begin(200, {"Transfer-Encoding": "chunked"})
        self.wfile.write(b"%x\r\n%s\r\n" % (len(content), content) * bool(content) + b"0\r\n\r\n" * (fault != "cut"))

    def send_file(self, path: Path, fault: str | None):
        content = path.read_bytes()
        tag = f'"{sha256(content).hexdigest()}"'
        resumes = self.headers["Range"] and self.headers["If-Range"] == tag
        start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-")) if resumes else 0
        headers = {"Content-Length": len(content) - start, "ETag": tag, "Accept-Ranges": "bytes"}
        headers |= {"Content-Type": "text/html"} if path.suffix == ".html" else {}
        headers |= {"Content-Range": f"bytes {start}-{len(content) - 1}/{len(content)}"} if resumes else {}
        self.begin(206 if resumes else 200, headers)
        self.wfile.write(content[start : (start + len(content)) // 2 if fault == "cut" else None])


@contextmanager
def serving(folder: Path):
    """Yields the mirror, which listens on loopback."""
    mirror = Mirror(folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, mirror)) as server:
        mirror.address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield mirror
        finally:
            server.shutdown()
