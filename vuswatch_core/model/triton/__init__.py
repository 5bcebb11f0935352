"""Serving the engine on NVIDIA Triton. These names are shared by the client, the backend and config.pbtxt."""

MODEL = "clinvar_bert"
IDS = "input_ids"
LENGTHS = "lengths"
PROBABILITIES = "probabilities"
FINGERPRINT = "fingerprint"

REQUEST_TOKENS = 4096

# Triton exports this counter for its own engine, as a worker does for one in its process.
MISSES_METRIC = "vuswatch_precision_misses_total"
MISSES_HELP = "Batches scored again because a checked score was more than 0.02 from fp32."
