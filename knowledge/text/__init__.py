"""Text as values: records, spans, sentences, parses, name keys and surface patterns."""
