"""Code that several methods share: the training loop, networks, patches and training pairs."""
