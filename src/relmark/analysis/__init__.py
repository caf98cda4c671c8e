"""What a rule author asks of rules and runs."""
