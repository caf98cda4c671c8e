"""The steps of a rule author's day that write to the project."""
