# Overlay: the worker drives every NVIDIA card. A Linux host needs the NVIDIA Container Toolkit; Docker Desktop has it.
services:
  worker:
    # A fixed name makes Compose refuse --scale, which would put two workers on each card.
    container_name: mfleet-nvidia
    environment:
      MFLEET_DEVICE: ${MFLEET_DEVICE:-all}
      MFLEET_REQUIRE_GPU: "1"
    # A device request, and no `runtime`: Docker Desktop may have none named nvidia, and would refuse to start.
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              # `compute` mounts CUDA, and OpenCL where the host has it. `utility` mounts nvidia-smi.
              capabilities: [gpu, compute, utility]
