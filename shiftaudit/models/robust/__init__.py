"""One minibatch trainer, and the methods that make it robust to groups and domains."""
