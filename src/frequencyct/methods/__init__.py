"""One file a method, with the registry, the networks and the training loop beside them."""
