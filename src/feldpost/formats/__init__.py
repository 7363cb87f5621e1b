"""Sheets in; tables, pages and catalogue files out."""
