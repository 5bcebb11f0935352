"""Made-up ClinVar releases for the demo, the tests and the benchmarks."""
