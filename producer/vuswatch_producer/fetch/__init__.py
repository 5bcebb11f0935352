"""Gets releases from NCBI, or from a mirror with the same layout."""
