"""Tables in Parquet and HDF5."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np

from lensview.model.catalogue import Catalogue
from lensview.model.errors import LensviewError
from lensview.model.text import decoded

_ZOOBOT_DATASETS = ("id_str", "predictions", "label_cols")


def from_parquet(file: Any, path: Path, most_bytes: int) -> Catalogue:
    """A list of numbers in a cell is kept as text. Other nested columns are left out."""
    import pyarrow as pa  # slow to import
    from pyarrow import parquet

    reader = parquet.ParquetFile(file)
    groups = map(reader.metadata.row_group, range(reader.num_row_groups))
    if sum(group.total_byte_size for group in groups) > most_bytes:
        raise LensviewError(f"{path} unpacks to more than the limit for a table; split it")
    table = reader.read(use_threads=False)
    columns: dict[str, np.ndarray] = {}
    for name, cells in zip(table.column_names, table.columns, strict=True):
        kind = cells.type
        if pa.types.is_integer(kind) or pa.types.is_floating(kind):
            values = cells.fill_null(0).to_numpy()
            columns[name] = np.ma.array(values, mask=cells.is_null().to_numpy())
        elif not (pa.types.is_struct(kind) or pa.types.is_map(kind)):
            texts = ["" if cell is None else cell for cell in cells.to_pylist()]
            columns[name] = decoded(np.fromiter(texts, object, len(texts)))
    return Catalogue(str(path), columns, {})


def is_zoobot_file(path: Path) -> bool:
    try:
        with path.open("rb") as raw, h5py.File(raw) as file:
            return all(name in file for name in _ZOOBOT_DATASETS)
    except OSError:
        return False


def from_zoobot(path: Path) -> Catalogue:
    """Predictions are (galaxy, answer, pass, ...). Each answer gives the mean of its passes."""
    with path.open("rb") as raw, h5py.File(raw) as file:
        ids, predictions, answers = (file[name][:] for name in _ZOOBOT_DATASETS)
    if predictions.shape[:2] not in ((len(ids), len(answers)), (len(ids),)):
        raise LensviewError(
            f"{path} has predictions of shape {predictions.shape}, but {len(ids)} in id_str and "
            f"{len(answers)} in label_cols"
        )
    means = predictions.reshape(len(ids), len(answers), -1).mean(axis=2)
    columns = {f"{name}_pred": own for name, own in zip(decoded(answers), means.T, strict=True)}
    return Catalogue(str(path), {"id_str": decoded(ids)} | columns, {})
