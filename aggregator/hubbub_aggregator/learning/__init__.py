"""Training in rounds: the steps of a model, and the routes that show them."""
