"""Plants that are grown from skeletons, each with several variants and four levels of detail."""
