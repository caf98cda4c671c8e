"""A model, and labelling one shard with it."""
