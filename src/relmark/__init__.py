"""Label relations in text with readable rules, weighed by a Markov logic network."""
