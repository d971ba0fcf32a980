# Overlay: the worker drives every NVIDIA card. Needs the NVIDIA Container Toolkit on the host.
services:
  worker:
    # A fixed name makes Compose refuse --scale, which would put two workers on each card.
    container_name: mfleet-nvidia
    # It is the runtime, not the device request, that mounts the driver's Vulkan manifest.
    runtime: nvidia
    environment:
      # Vulkan is part of `graphics`, which is off by default.
      NVIDIA_DRIVER_CAPABILITIES: graphics,compute,utility
      NVIDIA_VISIBLE_DEVICES: all
      MFLEET_DEVICE: ${MFLEET_DEVICE:-all}
      MFLEET_REQUIRE_GPU: "1"
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu, graphics, compute, utility]
