/** PTX from OpenCL C: by the compiler of NVIDIA's driver, or by Clang where that is not installed. */
import { assert } from "@mfleet/math";
import koffi from "koffi";
import { clang, inCheckout } from "./tools.ts";

export const ptxByClang = (source: string): string => clang(source, "nvptx64--nvidiacl", ["-march=sm_75"]);

/** The driver's OpenCL calls this export, which is not documented. */
export function ptxByNvidia(source: string): string {
  const library = koffi.load(inCheckout(".cache/nvvm/lib/x86_64-linux-gnu/nvidia/current/libnvidia-nvvm.so.4"));
  const compile = library.func(
    "int NvCliCompileProgram(const char **sources, uint32_t count, const size_t *lengths, const char *options, _Out_ char **log, _Out_ char **ptx)",
  );
  const [log, ptx] = [[""], [""]];
  const options = "-cl-std=CL1.2 -cl-nv-cstd=CL1.2 -cl-nv-arch sm_75 -nv-m64";
  const status = compile([source], 1, [source.length], options, log, ptx);
  assert(status === 0 && ptx[0], `NVIDIA's compiler failed: ${log[0]}`);
  return ptx[0];
}
