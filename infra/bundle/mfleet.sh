#!/bin/sh
# Runs mfleet from this folder, wherever it was unpacked or linked from.
here=$(dirname "$(readlink -f "$0")")

# The host's GPU driver was built against the host's libraries, so ours only fill in for those that it lacks.
installed=$(PATH=$PATH:/sbin:/usr/sbin ldconfig -p 2>/dev/null | grep x86-64)
for folder in "$here"/lib/*; do
  case $installed in
    *"/${folder##*/}"*) ;;
    *) export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$folder" ;;
  esac
done

# Rented hosts often mount NVIDIA's Vulkan without the files that tell the loaders about it. CUDA needs none, and
# mfleet finds NVIDIA's OpenCL by itself.
case $installed in
  *libGLX_nvidia.so.0*)
    grep -qs _nvidia /etc/vulkan/icd.d/* /usr/share/vulkan/icd.d/* ||
      export VK_ADD_DRIVER_FILES="${VK_ADD_DRIVER_FILES:-$here/share/nvidia-icd.json}"
    grep -qs _nvidia /etc/glvnd/egl_vendor.d/* /usr/share/glvnd/egl_vendor.d/* ||
      export __EGL_VENDOR_LIBRARY_FILENAMES="${__EGL_VENDOR_LIBRARY_FILENAMES:-$here/share/nvidia-egl.json}"
    ;;
esac

exec "$here/node" "$here/dist/mfleet.js" "$@"
