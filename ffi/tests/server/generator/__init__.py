"""Seeded random tables, transaction histories and queries."""
