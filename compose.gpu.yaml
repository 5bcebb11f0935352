# docker compose -f compose.yaml -f compose.gpu.yaml up -d --build
# Needs the NVIDIA Container Toolkit. Triton runs one copy of the model on each GPU.
services:
  triton:
    build:
      args:
        TORCH_INDEX: ${TORCH_INDEX:-https://pypi.org/simple}  # on Linux, PyPI's torch is built for CUDA 13
    environment:
      VUSWATCH_DEVICE: cuda  # fail, rather than score on the CPU unnoticed
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}
