"""How often a parser's path between two nouns is the path in a gold Universal Dependencies tree.

python benchmarks/parser_agreement.py en_ewt-ud-dev.conllu [--parser spacy] [--lower] [--differences 20]
"""

import argparse
import time
from collections import Counter
from itertools import combinations
from pathlib import Path

from relmark.engine.files.disk import read_text
from relmark.knowledge.parsers import choose_parser
from relmark.knowledge.parsers.conllu import read_conllu
from relmark.knowledge.text.parse import Parse

Step = tuple[int, str]  # the offset of a word, and the arc to its head
LENGTHS = ("1", "2", "3", "4 or more")


def path(parse: Parse, first: int, second: int) -> tuple[list[Step], list[Step]]:
    """The steps up from each word to their lowest common ancestor."""
    one, other = [first], [second]
    for chain in (one, other):
        while parse.heads[chain[-1]] >= 0:
            chain.append(parse.heads[chain[-1]])
    shared = set(one) & set(other)
    up, down = (
        [(parse.starts[w], parse.arcs[w]) for w in chain if w not in shared] for chain in (one, other)
    )
    return up, down


def nouns(gold: Parse) -> list[int]:
    """One word for each noun phrase, as a mention has one head."""
    inner = ("compound", "flat")
    return [w for w, tag in enumerate(gold.tags) if tag in ("NOUN", "PROPN") and gold.arcs[w] not in inner]


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("treebank", type=Path)
    options.add_argument("--parser", default="spacy", choices=["spacy", "stanza"])
    options.add_argument("--lower", action="store_true", help="parse the text in lower case")
    options.add_argument("--differences", type=int, default=0, help="list this many common disagreements")
    args = options.parse_args()

    sentences = list(read_conllu(read_text(args.treebank).split("\n"), str(args.treebank)))
    parser = choose_parser(args.parser)
    assert parser
    parser.parse(["Load the model."])
    began = time.process_time()
    parses = parser.parse([text.lower() if args.lower else text for text, *_ in sentences])
    seconds = time.process_time() - began

    pairs, same_words, same_path = Counter[str](), Counter[str](), Counter[str]()
    differences = Counter[str]()
    for (_, gold, _, _), parse in zip(sentences, parses, strict=True):
        word_at = {start: word for word, start in enumerate(parse.starts)}
        for pair in combinations(nouns(gold), 2):
            wanted = path(gold, *pair)
            rows = ["all", LENGTHS[min(len(wanted[0]) + len(wanted[1]), len(LENGTHS)) - 1]]
            pairs.update(rows)
            if any(gold.starts[word] not in word_at for word in pair):  # cut differently: a disagreement
                continue
            got = path(parse, *(word_at[gold.starts[word]] for word in pair))
            if [[at for at, _ in side] for side in got] == [[at for at, _ in side] for side in wanted]:
                same_words.update(rows)
            if got == wanted:
                same_path.update(rows)
            elif rows[1] in LENGTHS[:2]:
                shown = [
                    " ^ ".join(" ".join(arc for _, arc in side) for side in each) for each in (wanted, got)
                ]
                differences["  parsed as  ".join(shown)] += 1

    words = sum(len(parse.starts) for parse in parses)
    print(f"{parser.version}: {len(parses)} sentences, {words / seconds:.0f} words per CPU second")
    print(f"{'arcs in gold path':<18}{'pairs':>7}{'same words':>12}{'and arcs':>10}")
    for row in (*LENGTHS, "all"):
        total = max(pairs[row], 1)
        print(f"{row:<18}{pairs[row]:>7}{same_words[row] / total:>12.1%}{same_path[row] / total:>10.1%}")
    for difference, count in differences.most_common(args.differences):
        print(f"{count:>5}  {difference}")


if __name__ == "__main__":
    main()
