"""Shipped rule packs and relation schemas, as plain files."""
