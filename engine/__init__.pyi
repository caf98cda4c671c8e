from .errors import InputError, InputErrors, Location
from .files.db import atom_texts, database_text, parse_database, read_database, write_database
from .files.mln import parse_program, read_program
from .grounding.ground_rules import GroundRules
from .grounding.grounder import ground
from .grounding.network import Network
from .grounding.queries import bindings, implied
from .inference.effects import COMPETITION, coupled_effects
from .inference.marginals import Marginals, infer
from .inference.sampling.convergence import Convergence
from .learning.fitting import DEFAULT_SPREAD, complete_predicates, fit, learn, learned_program
from .logic.database import Database
from .logic.formula_parser import parse_formula
from .logic.program import Declaration, Program, Rule
from .logic.syntax import (
    And,
    Atom,
    Constant,
    Count,
    Equal,
    Exists,
    ForAll,
    Formula,
    Iff,
    Implies,
    Not,
    Or,
    Term,
    Variable,
    atoms,
    free_variables,
    map_atoms,
    map_terms,
)

__all__ = [
    "COMPETITION",
    "DEFAULT_SPREAD",
    "And",
    "Atom",
    "Constant",
    "Convergence",
    "Count",
    "Database",
    "Declaration",
    "Equal",
    "Exists",
    "ForAll",
    "Formula",
    "GroundRules",
    "Iff",
    "Implies",
    "InputError",
    "InputErrors",
    "Location",
    "Marginals",
    "Network",
    "Not",
    "Or",
    "Program",
    "Rule",
    "Term",
    "Variable",
    "atom_texts",
    "atoms",
    "bindings",
    "complete_predicates",
    "coupled_effects",
    "database_text",
    "fit",
    "free_variables",
    "ground",
    "implied",
    "infer",
    "learn",
    "learned_program",
    "map_atoms",
    "map_terms",
    "parse_database",
    "parse_formula",
    "parse_program",
    "read_database",
    "read_program",
    "write_database",
]
