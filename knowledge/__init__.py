"""What is known about text: readers, the knowledge base, parsers, indicator words and predicates."""
