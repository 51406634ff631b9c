"""All SQL. Each function takes the `Database` first and returns frozen records or scalars."""
