"""Read scored sentence pairs from a table or a JSON Lines file."""

import json
from pathlib import Path
from typing import NamedTuple

from inkgrade.common.tables import find_table, parse_number, read_table
from inkgrade.errors import InkgradeError

_COLUMN_ALIASES = {"a": ["sentence 1", "key"], "b": ["sentence 2", "answer"], "score": ["marks"], "split": []}
_REQUIRED_COLUMNS = ("a", "b", "score")


class ScoredPair(NamedTuple):
    a: str
    b: str
    score: float  # on any scale: only the ranking is used


def read_pairs(path: Path) -> list[ScoredPair]:
    """Return the rows of `path` whose `split` is absent, empty or `train`."""
    if path.suffix.lower() == ".jsonl":
        try:
            records = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
            cells = [[str(record.get(name, "")) for name in _COLUMN_ALIASES] for record in records]
        except (ValueError, AttributeError) as error:
            raise InkgradeError(f"{path.name} must have one JSON object on each line.") from error
        table = find_table([list(_COLUMN_ALIASES), *cells], _COLUMN_ALIASES, _REQUIRED_COLUMNS)
    else:
        table = read_table(path, _COLUMN_ALIASES, _REQUIRED_COLUMNS)
    pairs = []
    for row in table.rows:
        if row["split"].casefold() in ("", "train"):
            if (score := parse_number(row["score"])) is None or not (row["a"] and row["b"]):
                raise InkgradeError(
                    f"{path.name}, row {row.number}: expected texts 'a' and 'b' and a numeric 'score'."
                )
            pairs.append(ScoredPair(row["a"], row["b"], score))
    if len({pair.score for pair in pairs}) < 2:
        raise InkgradeError(f"{path.name} needs training pairs with different scores.")
    return pairs
