def spread(examples, *_):
    return examples
