"""Neural evidence and rule discovery. It yields facts and rules; it never decides a label."""
