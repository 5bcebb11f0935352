"""Training the summary and sentence classifiers."""
