"""What several methods use: the training loop, networks, patches and ways to make pairs."""
