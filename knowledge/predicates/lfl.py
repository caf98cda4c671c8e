"""LFL's rule generator: every non-empty conjunction of the evidence implies the label."""

from collections.abc import Mapping
from itertools import combinations

EVIDENCE = {
    "name": "ExactName(c, r)",
    "types": "TypesFit(c, r)",
    "verb": "VerbIndicator(c, r)",
    "noun": "NounIndicator(c, r)",
    "syntax": "Linked(c)",
}
SPREAD = 0.3  # the conjunctions overlap heavily, so each is held close to zero


def lfl_rules(evidence: Mapping[str, str] = EVIDENCE) -> str:
    """A rule file with two rules for each conjunction: one for all relations, and one for each relation.

    `evidence` maps a short name to an atom over the candidate `c` and, if it has one, the relation `r`.
    """
    rules = []
    for size in range(1, len(evidence) + 1):
        for names in combinations(evidence, size):
            name = "_".join(("lfl", *names))
            formula = " ^ ".join(evidence[part] for part in names) + " => Label(c, r)"
            rules.append(f"/// {name} spread={SPREAD}\n0 {formula}\n")
            rules.append(f"/// {name}_by_relation spread={SPREAD}\n0 {formula.replace(', r)', ', +r)')}\n")
    return "".join(rules)
