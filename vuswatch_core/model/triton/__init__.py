"""Serving the engine on NVIDIA Triton. These names are shared by the client, the backend and config.pbtxt."""

MODEL = "clinvar_bert"
IDS = "input_ids"
LENGTHS = "lengths"
PROBABILITIES = "probabilities"
FINGERPRINT = "fingerprint"

REQUEST_TOKENS = 4096
