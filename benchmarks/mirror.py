"""A local stand-in for the sites that task=fetch reads."""

import gzip
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import polars as pl


def swissprot_file(proteins: pl.DataFrame, annotations: pl.DataFrame) -> bytes:
    """Swiss-Prot's flat file, gzipped, for bacterial proteins and rows of protein, term and evidence."""
    lines = annotations.group_by(id="protein").agg(
        go=pl.format("DR   GO; {}; F:name; {}:UniProtKB.\n", "term", "evidence").str.join()
    )
    text = "".join(
        f"ID   {name}_BACT   Reviewed;   {len(sequence)} AA.\nAC   {name}; Q00000;\nOC   Bacteria; Pseudomonadota.\n"
        f"OX   NCBI_TaxID={taxon} {{ECO:0000312}};\n{go}SQ   SEQUENCE   {len(sequence)} AA;\n     {sequence}\n//\n"
        for name, taxon, sequence, go in proteins["id", "taxon", "sequence"].join(lines, on="id").sort("id").rows()
    )
    return gzip.compress(text.encode(), 1)


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def serving(folder: Path, handler: type = Quiet):
    """Yields the folder's address on loopback."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
