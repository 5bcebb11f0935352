"""The ledger of jobs: their order, and whether they are moving."""
