"""Name the formats that are not read, so that none is mistaken for faulty delimited text."""

import re
from pathlib import Path

from redescent.errors import InputError

_FORMATS = {
    # Extensions, and how the contents start.
    "an ARFF (Weka) file": (".arff", rb"(?i)(\s*%[^\n]*\n)*\s*@relation\s"),
    "a JSON file": (".json .jsonl .ndjson", rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:'),
    "an XML or HTML file": (".xml .html .htm", rb"(?i)\s*<(\?xml|!doctype|html|table)"),
    "a LIBSVM file": (".libsvm .svmlight", rb"[-+.\d]+( \d+:[-+.\de]+){2,} ?\r?\n"),
    "a compressed file": (".gz .bz2 .xz .zst .7z .rar .tar .tgz", rb"\x1f\x8b"),
    "a ZIP archive, or a workbook without its extension": (".zip", rb"PK\x03\x04"),
    "a workbook without its extension .xls": ("", rb"\xd0\xcf\x11\xe0"),
    "a Parquet file without its extension .parquet": ("", rb"PAR1\x15"),
    "an Arrow (Feather) file": (".feather .arrow", rb"ARROW1\x00"),
    "an HDF5 or NetCDF file": (".h5 .hdf5 .nc", rb"\x89HDF"),
    "a NumPy file": (".npy .npz", rb"\x93NUMPY"),
    "a Python pickle": (".pkl .pickle", rb"\x80[\x02-\x05]"),
    "an SQLite database": (".sqlite .sqlite3", rb"SQLite format 3"),
    "a MATLAB file": ("", rb"MATLAB \d\.\d MAT"),
    "an R data file": (".rds .rda .rdata", rb"RD[AX][23]\n"),
    "an SPSS file": (".sav .zsav .por", rb"\$FL[23]"),
    "a Stata file": (".dta", rb"<stata_dta>"),
    "a SAS file": (".sas7bdat .xpt", rb"HEADER RECORD\*"),
    "a document": (".pdf .doc .docx .odt .numbers", rb"%PDF-"),
}


def refuse_other_formats(path: Path, name: str) -> None:
    with path.open("rb") as file:
        start = file.read(65_536)
    found = [
        kind for kind, (suffixes, _) in _FORMATS.items() if path.suffix.lower() in suffixes.split()
    ]
    found += [kind for kind, (_, pattern) in _FORMATS.items() if re.match(pattern, start)]
    if found:
        raise InputError(
            f"{name} is {found[0]}, which is not read. Save its table as CSV, Parquet or .xlsx. "
            "If it is delimited text after all, set `separator:`."
        )
