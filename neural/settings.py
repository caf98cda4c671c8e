"""The neural layer's options, and the predicates that it gives facts for. Importing this loads no torch."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from relmark.knowledge.predicates.definition import Predicate

PREDICATES = {
    name: Predicate(name, ("cand", "rel"), description, real_valued=True)
    for name, description in {
        "Entails": "How surely the sentence entails a statement of the relation, as log-odds.",
        "Read": "1 for each label that has a value of Entails.",
        "Reread": "For a label in doubt: how much surer than Entails a larger model is, as log-odds.",
        "ReadsBackwards": "For a likely label with no fact: how much surer the reader is of it backwards.",
        "Classifier": "The classifier's log-odds for the relation, learned from examples or rule matches.",
        "Verifier": "The log-odds that a proposed label is right, learned from verdicts.",
        "Matcher": "The log-odds of the relation, from the discovered rules that the sentence resembles.",
        "StudentScore": "In extraction: the student's log-odds for the relation, from the whole passage.",
        "Discovered": "The log-odds of the most precise discovered rule that matches word for word.",
    }.items()
}


@dataclass(frozen=True)
class NeuralSettings:
    """Models are named as on the Hugging Face hub, or by folder."""

    encoder: str = "FacebookAI/roberta-base"
    entailment_model: str = "MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33"
    precision: Literal["auto", "eight-bit", "full"] = "auto"
    """auto is float16 on a GPU, and integers on an x86 CPU. eight-bit never goes down to seven bits."""
    frozen_depth: float = 1 / 2
    """The share of the encoder's layers that is run once and cached."""
    tuned_depth: float = 1 / 3
    """The share above those that is tuned on the examples. The rest is dropped."""
    student_depth: float = 3 / 4
    """The share of the encoder's layers on which the student that finds facts stands."""
    context: int = 12
    """How many words beyond each mention the models read; at least 1."""
    hypotheses: int = 1
    """How many of a relation's hypotheses are asked of each proposed label."""
    second_opinion: bool = True
    """Whether entailment weighs in on the labels that the classifier proposes, where it is unsure."""
    sample: int = 8000
    """The most unlabelled candidates that training reads."""

    larger_model: str = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
    """The entailment model that rereads the labels in doubt; empty for none."""
    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    """Tells which relations' descriptions a candidate reads like."""

    entailment: bool = True
    classifier: bool = True
    """Gives Classifier from examples, and Verifier from verdicts."""
    distilled: bool = False
    """Whether the guesses that the classifier learns from are made by one of the default size."""
    discovery: bool = True
    """Gives the discovered rules, Discovered and Matcher."""

    rounds: int = 2
    review_budget: int = 100
    """The most questions put to a reviewer, over all rounds."""
    review_choice: Literal["inconsistency", "uncertainty", "random"] = "inconsistency"
    generator: Literal["graph", "nearest-seed", "none"] = "none"
    """What labels a mined rule. With none, its matches' vote stands alone."""
    generator_proposes: bool = False
    """Whether a label that the generator is sure of makes a rule, so long as the matches lean to it."""
    matcher: bool = True
    """Without it, rules match only word for word."""
    neighbour_loss: bool = True
    common_loss: bool = True

    @classmethod
    def fast(cls, **changes: Any) -> NeuralSettings:
        """For very large corpora: fewer layers, less context, less entailment, and no discovery."""
        fast = cls(
            frozen_depth=1 / 4,
            tuned_depth=1 / 4,
            student_depth=1 / 3,
            context=2,
            larger_model="",
            second_opinion=False,
            distilled=True,
            discovery=False,
        )
        return replace(fast, **changes)

    def with_generator(self) -> NeuralSettings:
        """Discovery as KGRED's paper has it."""
        return replace(self, generator="graph", rounds=8)

    def full_size(self) -> NeuralSettings:
        """The default settings, with the same models."""
        return NeuralSettings(self.encoder, self.entailment_model, self.precision, entailment=self.entailment)
