"""Find the pages that came from a phone, by the names of their files."""

from inkgrade.exam.repositories.database import Database


def list_page_ids_by_file_prefix(database: Database, prefix: str) -> list[int]:
    """Return the pages whose file's basename starts with `prefix`, oldest first, excluded ones too."""
    return database.fetch_column(
        """SELECT id FROM page WHERE file IN (SELECT id FROM file WHERE substr(leaf, 1, length(?1)) = ?1)
        ORDER BY id""",
        prefix,
    )
