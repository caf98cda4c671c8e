"""First-order formulas, programs and evidence, as values; and the parser of formulas."""
