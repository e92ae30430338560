FROM python:3.13-slim-trixie AS build
# "[gpu]" adds the CUDA libraries. The driver comes from the host.
ARG EXTRAS=""
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/root/.cache/pip \
    python -m venv /opt/codir && /opt/codir/bin/pip install --constraint constraints.txt ".${EXTRAS}"
# Plug-ins that are loaded only for hardware which this image never uses.
RUN cd /opt/codir/lib/python3*/site-packages \
    && rm -f openvino/libs/libopenvino_intel_[gn]pu_* \
    && if [ -z "${EXTRAS}" ]; then rm -f onnxruntime/capi/libonnxruntime_providers_cuda.so; fi

FROM python:3.13-slim-trixie
# LightGBM's wheel does not bring its OpenMP runtime.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*
# A new named volume takes its owner from the folder that it covers.
RUN useradd --uid 1000 --create-home codir && install -d -o codir -g codir /data /cache
COPY --from=build /opt/codir /opt/codir
ENV PATH=/opt/codir/bin:$PATH \
    CODIR_HOST=0.0.0.0 \
    CODIR_DATA_DIR=/data \
    CODIR_CACHE_DIR=/cache \
    HF_HOME=/cache/huggingface
USER 1000
VOLUME /data /cache
EXPOSE 8000
# The first start downloads 372 MB, which takes 50 minutes at 1 Mbit/s. The period ends once ready.
HEALTHCHECK --interval=15s --timeout=10s --start-period=60m \
    CMD ["python", "-c", "import os, httpx; httpx.get('http://127.0.0.1:%s/ready' % os.getenv('CODIR_PORT', 8000), trust_env=False).raise_for_status()"]
ENTRYPOINT ["codir"]
CMD ["serve"]
