"""From a program and its evidence to a ground network, by joins over the facts that exist."""
