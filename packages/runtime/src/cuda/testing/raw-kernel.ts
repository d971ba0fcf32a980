/** Kernels written in PTX by hand, and run by the driver's own calls. */
import koffi from "koffi";
import { answerOf, cuda } from "../api.ts";

/** In the body, %index is the lane's place in the grid, and %words the address of its own four words. */
export const kernelOf = (body: string, lanes = 32): string => `.version 6.0
.target sm_50
.address_size 64
.extern .shared .align 16 .b8 local_memory[];
.visible .entry run(.param .u64 buffer)
.reqntid ${lanes}, 1, 1
{
${`.reg .pred %flag; .reg .b32 %r<4>; .reg .f32 %f<4>; .reg .b32 %index; .reg .b32 %shared; .reg .b64 %words;
  mov.b32 %r0, %ctaid.x; mov.b32 %r1, %tid.x; mad.lo.u32 %index, %r0, ${lanes}, %r1; mov.b32 %shared, local_memory;
  ld.param.u64 %words, [buffer]; mad.wide.u32 %words, %index, 16, %words; ${body}; ret;`.replace(/([;:])\s*/g, "$1\n")}}
`;

/** A current context with a stream, and a buffer with pinned memory of the same length. */
export function openContext(wordCount = 128) {
  const cu = cuda();
  cu.cuInit(0);
  cu.cuCtxSetCurrent(answerOf(cu.cuDevicePrimaryCtxRetain, 0));
  const bytes = 4 * wordCount;
  const stream = answerOf(cu.cuStreamCreate, 1);
  const [buffer, pinned] = [answerOf(cu.cuMemAlloc_v2, bytes), answerOf(cu.cuMemHostAlloc, bytes, 0)];
  return {
    cu,
    buffer,
    pinned,
    words: new Uint32Array(koffi.view(pinned, bytes)),
    load: (text: string) =>
      answerOf(cu.cuModuleGetFunction, answerOf(cu.cuModuleLoadDataEx, text, 0, null, null), "run"),
    launch: (kernel: bigint, { blocks = 1, lanes = 32, sharedBytes = 0 } = {}) =>
      cu.cuLaunchKernel(kernel, blocks, 1, 1, lanes, 1, 1, sharedBytes, stream, [BigUint64Array.of(buffer)], null),
    upload: () => cu.cuMemcpyHtoDAsync_v2(buffer, pinned, bytes, stream),
    download: () => cu.cuMemcpyDtoHAsync_v2(pinned, buffer, bytes, stream),
    finish() {
      while (!cu.cuStreamQuery(stream));
    },
    close: () => cu.cuDevicePrimaryCtxRelease_v2(0),
  };
}
