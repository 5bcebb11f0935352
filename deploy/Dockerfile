# Two images: `app` for the producer, the workers and the review app, and `triton` for the model server.
FROM python:3.11.13-slim-bookworm AS python
ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
COPY constraints.txt /tmp/constraints.txt

# pugixml has no wheel for arm64. There it is compiled, in a stage of its own that keeps the compiler out of the images.
FROM python AS wheels
RUN pip wheel --no-deps --only-binary :all: -c /tmp/constraints.txt -w /wheels pugixml \
    || (apt-get update && apt-get install -y --no-install-recommends g++ make cmake \
        && pip wheel --no-deps -c /tmp/constraints.txt -w /wheels pugixml)

FROM python AS base
# compose.gpu.yaml asks for the CUDA build instead.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN pip install --no-deps --index-url "$TORCH_INDEX" -c /tmp/constraints.txt torch
COPY --from=wheels /wheels /tmp/wheels
COPY . /tmp/source
RUN pip install -c /tmp/constraints.txt /tmp/wheels/*.whl /tmp/source && rm -r /tmp/source
# A new named volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 10001 --create-home vuswatch && install -d -o vuswatch -g vuswatch /data /cache /models
ENV VUSWATCH_HOME=/data HF_HOME=/cache

FROM base AS triton
# The server that the tests run, from NVIDIA's wheel. Its dependencies would hold numpy below 2.
RUN pip install --no-deps --target /opt/triton nvidia-pytriton==0.7.0
# On a GPU, torch.compile builds one kernel at the start, and needs a compiler for that.
RUN python -c "import sys, torch; sys.exit(bool(torch.version.cuda))" \
    || (apt-get update && apt-get install -y --no-install-recommends g++ && rm -r /var/lib/apt/lists/*)
ENV VUSWATCH_TRITON_HOME=/opt/triton
USER 10001:10001

FROM base AS app
USER 10001:10001
