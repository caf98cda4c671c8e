"""The one interface through which facts about candidates reach the network, and its cache."""
