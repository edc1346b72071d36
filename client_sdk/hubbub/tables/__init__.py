"""The one reader of users' lists and tables, and the one writer of CSV."""

from hubbub.tables.lists import read_labels, read_list
from hubbub.tables.reading import Table, open_table
from hubbub.tables.writing import to_csv

__all__ = ["Table", "open_table", "read_labels", "read_list", "to_csv"]
