"""Read Parquet files in the Hugging Face image layout."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from inkgrade.training.data.labelled.items import (
    TEXT_COLUMN_ALIASES,
    WRITER_COLUMN_ALIASES,
    DatasetEntry,
    DatasetFault,
    LabelledImage,
    infer_table_split,
    make_image_loader,
    parse_split_name,
)
from inkgrade.training.extras import require_extra

_ROWS_PER_BATCH = 1024


def read_parquet_rows(path: Path) -> Iterator[dict[str, Any]]:
    """Yield each row with all of its columns. An image is a dict with the keys `bytes` and `path`."""
    for batch in _open_parquet(path).iter_batches(_ROWS_PER_BATCH):
        yield from batch.to_pylist()


def read_parquet_images(root: Path, name: str) -> Iterator[LabelledImage]:
    """Yield the rows of the file `root / name`. Raises OSError or ValueError if it is not in the layout."""
    path = root / name
    schema = _open_parquet(path).schema_arrow
    image_column = _find_column(schema.names, ("image", "img"))
    text_column = _find_column(schema.names, (*TEXT_COLUMN_ALIASES, "script"))
    writer_column = _find_column(schema.names, (*WRITER_COLUMN_ALIASES, "source"))
    if not image_column or not text_column:
        raise ValueError(f"expected the columns image and text, got {', '.join(schema.names)}")
    # A ClassLabel column holds indices into a list of names in the file's metadata.
    features = (
        json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features", {})
    )
    class_names = dict(enumerate(features.get(text_column, {}).get("names", ())))
    file_split = infer_table_split(Path(name))
    for row_number, row in enumerate(read_parquet_rows(path), 1):
        image = row[image_column] if isinstance(row[image_column], dict) else {}
        yield LabelledImage(
            f"{name}, row {row_number}",
            _format_cell(class_names.get(row[text_column]) if class_names else row[text_column]),
            make_image_loader(path.parent / (image.get("path") or ""), image.get("bytes")),
            _format_cell(row.get(writer_column)),
            parse_split_name(_format_cell(row.get("split"))) or file_split,
        )


def read_parquet_entries(root: Path, name: str) -> Iterator[DatasetEntry]:
    """Like `read_parquet_images`, but an unreadable file yields a fault."""
    try:
        yield from read_parquet_images(root, name)
    except (OSError, ValueError) as error:
        yield DatasetFault(name, f"is not a readable Parquet file of labelled images ({error}).")


def _open_parquet(path: Path) -> Any:
    with require_extra("learn", "Parquet"):
        import pyarrow.parquet
    return pyarrow.parquet.ParquetFile(path)


def _find_column(columns: Sequence[str], aliases: Sequence[str]) -> str:
    return next((column for alias in aliases for column in columns if column.casefold() == alias), "")


def _format_cell(value: Any) -> str:
    return "" if value is None else str(value)
