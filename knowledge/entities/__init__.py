"""From documents to candidates in three steps: recognise, link and pair."""
