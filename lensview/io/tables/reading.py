"""Read a table: CSV, ECSV, FITS, VOTable, Parquet, SExtractor ASCII or LDAC, or Zoobot's HDF5."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lensview.io.tables.binary_tables import from_parquet, from_zoobot, is_zoobot_file
from lensview.io.tables.positions import has_positions
from lensview.io.tables.text_table import parse_text_table
from lensview.io.tables.writing import full_column_names
from lensview.model.catalogue import Catalogue, plain
from lensview.model.errors import LensviewError
from lensview.model.quiet import quietly

MAX_TABLE_BYTES = 2 * 2**30
_UNNAMED = ("column1", "unnamed0", "indexlevel0")  # with no heading; and as pandas names its index
_SEXTRACTOR = re.compile(r"#\s+1\s+[A-Z]\w*.*\s+#\s+\d+\s+[A-Z]")
_LEAST_SURVEY_ID = 10**8  # a smaller number may be a row's, in the table that this was cut from


def read_table(path: Path) -> Catalogue:
    """Read a table, telling its format from its content and not from its name."""
    return _with_index_as_id(_read(path))


def _with_index_as_id(table: Catalogue) -> Catalogue:
    """An unnamed index is the id of a table that has no other. One that only counts rows is dropped."""
    name = next((name for name in table.columns if plain(name) in _UNNAMED), None)
    if name is None:
        return table
    texts = table.text(name)
    is_short = all(text.isdecimal() and int(text) < _LEAST_SURVEY_ID for text in texts)
    is_count = is_short and any(
        texts == [str(n + first) for n in range(len(texts))] for first in (0, 1)
    )
    rest = {key: values for key, values in table.columns.items() if key != name}
    if table.id_column or is_count or (is_short and has_positions(table)):
        return replace(table, columns=rest or table.columns)
    return replace(table, columns={"id": table.columns[name]} | rest)


def _read(path: Path) -> Catalogue:
    from astropy.utils.data import get_readable_fileobj

    if not path.is_file():
        raise LensviewError(f"no such file: {path}")
    too_big = LensviewError(f"{path} is larger than the limit for a table, 2 GiB; split it")
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise too_big
    try:
        with quietly(), get_readable_fileobj(path, encoding="binary") as file:
            start = file.read(2000)
            file.seek(0)
            if start.startswith(b"SIMPLE"):
                return _from_fits(file, path)
            if start.startswith(b"PAR1"):
                return from_parquet(file, path, MAX_TABLE_BYTES)
            if start.startswith(b"\x89HDF") and is_zoobot_file(path):
                return from_zoobot(path)
            if b"<VOTABLE" in start:
                return table_from_astropy(
                    file, path, format="votable", table_id=0, use_names_over_ids=True
                )
            content = b""
            while block := file.read(2**26):
                if len(content := content + block) > MAX_TABLE_BYTES:
                    raise too_big
            return _from_text(content, path)
    except LensviewError:
        raise
    except Exception as error:  # astropy fails on damaged files in many ways
        raise LensviewError(
            f"cannot read {path} as a table: {str(error).splitlines()[0]}"
        ) from error


def _from_text(content: bytes, path: Path) -> Catalogue:
    from bs4 import UnicodeDammit  # slow to import

    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise LensviewError(f"{path} is not a table that lensview reads; save it as CSV")
    if text.startswith("# %ECSV"):
        return table_from_astropy(text.splitlines(), path, format="ascii.ecsv")
    if _SEXTRACTOR.match(text):
        return table_from_astropy(text.splitlines(), path, format="ascii.sextractor")
    return parse_text_table(text, str(path))


def _from_fits(file: Any, path: Path) -> Catalogue:
    from astropy.io import fits

    with fits.open(file, memmap=False) as hdus:
        tables = [hdu for hdu in hdus if not hdu.is_image and hdu.name != "LDAC_IMHEAD"]
        if not tables:
            raise LensviewError(f"{path} holds no table")
        # SExtractor writes a table for each extension of the image.
        chosen = [hdu for hdu in tables if hdu.name == "LDAC_OBJECTS"] or tables[:1]
        parts = [table_from_astropy(hdu, path) for hdu in chosen]
        full_names = full_column_names(chosen[0].header)
    columns = {
        full_names.get(name, name): np.ma.concatenate([part.columns[name] for part in parts])
        for name in parts[0].columns
    }
    return Catalogue(str(path), columns, parts[0].units)


def _as_text(cell: Any) -> str:
    return (cell.decode() if isinstance(cell, bytes) else str(cell)).strip()


def table_from_astropy(source: Any, path: Path, **options: object) -> Catalogue:
    from astropy.coordinates import SkyCoord
    from astropy.table import Table

    columns: dict[str, np.ndarray] = {}
    units = {}
    for name, column in Table.read(source, **options).columns.items():
        if column.ndim == 1 and isinstance(column, SkyCoord):
            columns |= {f"{name}.ra": column.icrs.ra.deg, f"{name}.dec": column.icrs.dec.deg}
        elif column.ndim == 1:
            values = np.asarray(column)
            if values.dtype.kind in "SUO":
                values = np.fromiter(map(_as_text, values.tolist()), object, len(values))
            columns[name] = np.ma.array(values, mask=getattr(column, "mask", False))
            units[name] = str(getattr(column, "unit", None) or "")
    return Catalogue(str(path), columns, units)
