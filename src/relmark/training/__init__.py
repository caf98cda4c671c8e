"""Learning a model: the neural layer first, and then the weights of all rules."""
