"""What a rule can say about one candidate, as typed Python functions."""
