"""What a run leaves behind: its record, its summary and its scores."""
