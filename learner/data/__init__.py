"""The learner's input: schema, examples, labels and hierarchy."""
