import random

from relmark.knowledge.entities.places import Place, candidate_key, sentence_key
from relmark.knowledge.text.records import Mention


def test_a_place_finds_its_mentions_in_any_spelling_of_the_sentence():
    rng = random.Random(0)
    for _ in range(200):
        words = rng.choices(["Straße", "ﬁrm", "it’s", "“so”", "Bo", "Zürich", ","], k=6)
        head, tail = rng.sample(range(6), 2)

        def spelt(words=words, head=head, tail=tail):
            text, spans = "", []
            for word in words:
                word = rng.choice([word, word.upper(), word.replace("’", "'")])
                text += rng.choice([" ", "  ", "\u00a0"])
                spans.append(Mention(len(text), len(text) + len(word), word))
                text += word
            return text, spans[head], spans[tail]

        place, (text, *mentions) = Place.of(*spelt()), spelt()
        assert (place.sentence, place.candidate) == (sentence_key(text), candidate_key(text, *mentions))
        assert list(place.mentions(text)) == mentions
