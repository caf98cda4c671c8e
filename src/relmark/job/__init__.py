"""What the user gave, read and checked, and the plan that follows from it."""
