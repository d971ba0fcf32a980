# One image for Redis, the coordinator and the workers.
# The base needs Node 20.20 or later, npm and apt. Dawn rejects the Mesa of Debian 12, so start from Debian 13.
ARG BASE=node:22-trixie-slim

FROM ${BASE} AS build
WORKDIR /opt/mfleet
COPY . .
RUN npm ci --include=dev && npm prune --omit=dev --ignore-scripts && sh infra/trim-modules.sh

FROM ${BASE}
# gcc compiles the native CPU engine for the host that the container lands on.
# Mesa drives AMD and Intel cards; its older OpenCL, Clover, has too old a language for mfleet.
# NVIDIA's toolkit mounts the driver, which is all that CUDA needs. Its Vulkan needs libegl1 and libxext6.
RUN apt-get update \
 && apt-get install -y --no-install-recommends \
      gcc libc6-dev ocl-icd-libopencl1 mesa-opencl-icd libvulkan1 mesa-vulkan-drivers libegl1 libxext6 \
      redis-server openssl \
 && rm -f /etc/OpenCL/vendors/mesa.icd \
 && rm -rf /var/lib/apt/lists/*

# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --create-home mfleet \
 && install -d -o mfleet -g mfleet -m 700 \
      /data /secrets/coordinator /secrets/worker /secrets/tls /home/mfleet/.config /home/mfleet/.cache \
 && ln -s /opt/mfleet/dist/mfleet.js /usr/local/bin/mfleet

COPY --from=build /opt/mfleet/package.json /opt/mfleet/
COPY --from=build /opt/mfleet/node_modules /opt/mfleet/node_modules
COPY --from=build /opt/mfleet/dist /opt/mfleet/dist
COPY --from=build /opt/mfleet/infra/redis /opt/mfleet/redis
# A checkout made under a strict umask, or on Windows, lacks these modes.
RUN chmod -R a+rX /opt/mfleet/package.json /opt/mfleet/redis && chmod a+x /opt/mfleet/dist/mfleet.js

USER 10001:10001
ENV HOME=/home/mfleet XDG_RUNTIME_DIR=/tmp
# What `docker run --gpus all` mounts of NVIDIA's driver. Older toolkits would leave out CUDA.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
WORKDIR /home/mfleet
EXPOSE 8080
CMD ["mfleet", "--help"]
