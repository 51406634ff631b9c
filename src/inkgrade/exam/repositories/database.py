"""The connection to an exam's SQLite database: queries, transactions and format checks."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from inkgrade.common.atomic import reserve_temporary_path
from inkgrade.common.file_systems import is_network_share
from inkgrade.errors import InkgradeError
from inkgrade.exam.repositories.migrations import APPLICATION_ID, CURRENT_FORMAT, apply_migrations
from inkgrade.messages import Message

DATABASE_FILENAME = "exam.sqlite"
UPGRADE_SNAPSHOT_DIRECTORY = ".upgrade"
_FIRST_FORMAT_WITH_OUTPUT_RECORDS = 4
BUSY_TIMEOUT_SECONDS = 120
MAX_ROW_ID = 2**63 - 1


class NotFoundError(InkgradeError):
    """The exam has no such answer, booklet, page or question."""


class StorageError(InkgradeError):
    """The exam directory cannot be read or written."""


class Database:
    """One connection, for one thread at a time. Only repository modules call the methods that take SQL."""

    def __init__(self, directory: Path, copy_directory: Path | None = None) -> None:
        """Open the database in `directory`, or its copy in `copy_directory`. It is created or migrated."""
        self.directory, self._storage_directory = directory, copy_directory or directory
        # The write-ahead log needs shared memory and reliable locks, which network file systems lack.
        if is_network_share(self._storage_directory.resolve()):
            raise StorageError(Message("outputs.network_share", directory=str(directory)))
        self.history_batch_id: int | None = None  # the first history entry of the current transaction
        with translate_storage_errors(directory):
            self._connection = sqlite3.connect(
                self._storage_directory / DATABASE_FILENAME,
                BUSY_TIMEOUT_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
            self._connection.row_factory = sqlite3.Row
            try:
                self.execute("PRAGMA foreign_keys = ON")
                self.execute("PRAGMA synchronous = FULL")
                if self._read_format() < CURRENT_FORMAT:
                    self._migrate_to_current_format()
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        self._connection.close()

    def write_transaction(self) -> AbstractContextManager[None]:
        """Commit all changes to disk on exit, or none after an exception. A nested one joins the outer."""
        return self._open_transaction("BEGIN IMMEDIATE")

    def read_transaction(self) -> AbstractContextManager[None]:
        """Give every query inside the same snapshot."""
        return self._open_transaction("BEGIN")

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """Inside a write transaction, roll back only the enclosed changes after an exception."""
        with translate_storage_errors(self.directory):
            self.execute("SAVEPOINT nested")
            try:
                yield
            except BaseException:
                # After some errors, such as a full disk, SQLite has already rolled back the transaction.
                if self._connection.in_transaction:
                    self.execute("ROLLBACK TO nested")
                raise
            finally:
                if self._connection.in_transaction:
                    self.execute("RELEASE nested")

    def execute(self, sql: str, *parameters: object) -> sqlite3.Cursor:
        return self._connection.execute(sql, parameters)

    def execute_many(self, sql: str, parameter_rows: Iterable[Sequence[object]]) -> None:
        self._connection.executemany(sql, parameter_rows)

    def fetch_all(self, sql: str, *parameters: object) -> list[sqlite3.Row]:
        return self.execute(sql, *parameters).fetchall()

    def fetch_column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.execute(sql, *parameters)]

    def fetch_value(self, sql: str, *parameters: object) -> Any:
        """Return the first column of the first row, or None if there is no row."""
        row = self.execute(sql, *parameters).fetchone()
        return row[0] if row else None

    def fetch_by_id(self, table: str, row_id: int) -> sqlite3.Row:
        """Raise NotFoundError if `table` has no row with `row_id`."""
        if 0 <= row_id <= MAX_ROW_ID and (
            rows := self.fetch_all(f"SELECT * FROM {table} WHERE id = ?", row_id)
        ):
            return rows[0]
        raise NotFoundError(Message("answers.row_not_found", table=table, id=row_id))

    def insert(self, table: str, **columns: object) -> int:
        """Return the new row's id."""
        placeholders = ", ".join("?" * len(columns))
        sql = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({placeholders})"
        return self.execute(sql, *columns.values()).lastrowid or 0

    def update(self, table: str, row_id: int, **columns: object) -> None:
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self.execute(f"UPDATE {table} SET {assignments} WHERE id = ?", *columns.values(), row_id)

    @contextmanager
    def _open_transaction(self, begin_statement: str) -> Iterator[None]:
        if self._connection.in_transaction:
            yield
            return
        self.history_batch_id = None
        with translate_storage_errors(self.directory), self._connection:
            self.execute(begin_statement)
            yield

    def _read_format(self) -> int:
        stored_format, application_id, table_count = self.fetch_all(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version, pragma_application_id"
        )[0]
        if table_count and application_id != APPLICATION_ID:
            path = self.directory / DATABASE_FILENAME
            raise StorageError(Message("answers.foreign_database", path=str(path)))
        if stored_format > CURRENT_FORMAT:
            raise StorageError(
                Message(
                    "answers.newer_format",
                    directory=str(self.directory),
                    stored_format=stored_format,
                    max_format=CURRENT_FORMAT,
                )
            )
        return int(stored_format)

    def _migrate_to_current_format(self) -> None:
        from filelock import FileLock  # slow to import, and rarely needed

        # Changing the journal mode ignores the busy timeout, so concurrent first runs need a lock.
        with FileLock(self._storage_directory / ".migrating"):
            self.execute("PRAGMA journal_mode = WAL")
            stored_format = self._read_format()
            apply_migrations(self._connection, stored_format)
            if 0 < stored_format < _FIRST_FORMAT_WITH_OUTPUT_RECORDS:
                self._save_upgrade_snapshot()

    def _save_upgrade_snapshot(self) -> None:
        """Keep the state that the exam's tables were written from, until they have been compared with it."""
        path = self._storage_directory / UPGRADE_SNAPSHOT_DIRECTORY / DATABASE_FILENAME
        # Without a snapshot, as on a full disk, the tables count as edited and are kept.
        with suppress(OSError, sqlite3.OperationalError), reserve_temporary_path(path) as temporary_path:
            self.execute("VACUUM INTO CAST(? AS TEXT)", os.fsencode(temporary_path.resolve()))
            temporary_path.replace(path)


@contextmanager
def translate_storage_errors(directory: Path) -> Iterator[None]:
    """Raise file system and SQLite failures as a StorageError that names `directory`."""
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        cause = str(getattr(error, "strerror", None) or error)
        raise StorageError(Message("answers.write_failed", directory=str(directory), cause=cause)) from error
    except sqlite3.DatabaseError as error:
        if type(error) is not sqlite3.DatabaseError:
            raise
        path = str(directory / DATABASE_FILENAME)
        raise StorageError(Message("answers.damaged_database", path=path, cause=str(error))) from error
