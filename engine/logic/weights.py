"""Weight expressions such as `log(0.8/0.2)`: arithmetic over a fixed set of functions, never Python."""

import math
import operator
from collections.abc import Callable
from typing import Any

from lark import UnexpectedInput

from relmark.engine.errors import InputError, Location, suggest
from relmark.engine.logic.grammar import MAX_FORMULA_LENGTH, parser, too_deep

MAX_WEIGHT = 1e9  # beyond this, sums of weights lose the small ones; such a rule is meant to be hard
FUNCTIONS: dict[str, Callable[[float], float]] = {
    "log": math.log,
    "logx": lambda x: math.log(x) if x else -100.0,  # pracmln's stand-in for log(0)
    "log2": math.log2,
    "log10": math.log10,
    "exp": math.exp,
    "sqrt": math.sqrt,
    "abs": abs,
}
_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "**": math.pow}


class SizedWeight(float):
    """A weight that uses `domSize`, and so has no value (NaN) until it meets a database."""

    expression: str

    def __str__(self) -> str:
        return self.expression


def parse_weight(text: str, location: Location | None, domain_size: Callable[[str], float]) -> float:
    """The value of an expression. `domain_size` returns NaN for a size that is not known yet."""
    try:
        value = float(text)
    except ValueError:
        value = _evaluate(text, location, domain_size)
        if math.isnan(value) and "domSize" in text:
            weight = SizedWeight(value)
            weight.expression = "".join(text.split())
            return weight
    if not abs(value) <= MAX_WEIGHT:
        hint = "For a rule that must always hold, drop the weight and end it with a full stop."
        raise InputError(f"the weight {text[:80]} is not a number within ±{MAX_WEIGHT:g}", location, hint)
    return value


def _evaluate(text: str, location: Location | None, domain_size: Callable[[str], float]) -> float:
    def value(node: Any) -> float:
        match node.data, node.children:
            case "number", [digits]:
                return float(digits)
            case "sign", [sign, operand]:
                return -value(operand) if sign == "-" else value(operand)
            case "arithmetic", [left, symbol, right]:
                return float(_OPERATORS[str(symbol)](value(left), value(right)))
            case "call", [name, operand]:
                if name not in FUNCTIONS:
                    raise InputError(f"a weight cannot use {name}", location, suggest(name, FUNCTIONS))
                return FUNCTIONS[name](value(operand))
        return domain_size(str(node.children[0]))

    try:
        if len(text) > MAX_FORMULA_LENGTH or too_deep(tree := parser().parse(text, start="weight")):
            raise InputError("this weight is too long or too deeply nested", location)
        return value(tree)
    except UnexpectedInput:
        hint = "Write a number with a decimal point, or arithmetic such as log(0.8/0.2), and then a space."
        raise InputError(f"cannot read the weight {text[:80]}", location, hint) from None
    except (ArithmeticError, ValueError) as error:
        raise InputError(f"the weight {text[:80]} has no value: {error}", location) from None
