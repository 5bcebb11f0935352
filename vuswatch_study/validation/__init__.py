"""Evaluating a model as the ClinVar-BERT paper did, and explaining one of its scores."""
