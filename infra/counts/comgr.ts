/** AMD's own compiler: comgr, the library through which its OpenCL driver builds kernels. */
import { assert } from "@mfleet/math";
import koffi from "koffi";
import { inCheckout, run } from "./tools.ts";

const KIND = { SOURCE: 1, LOG: 5 };
const LANGUAGE_OPENCL_1_2 = 1;
const ACTION = { CODEGEN_BC_TO_ASSEMBLY: 7, COMPILE_SOURCE_WITH_DEVICE_LIBS_TO_BC: 15 };

/** Kept, since the collector would unload it, and LLVM aborts when it is loaded a second time. */
let loaded: ReturnType<typeof koffi.load> | undefined;

/** Assembly for a chip such as gfx906. */
export function compileWithComgr(source: string, chip: string): string {
  loaded ??= koffi.load(inCheckout(".cache/comgr/lib/libamd_comgr.so"));
  const library = loaded;
  const typeOf = (value: unknown): string =>
    typeof value === "string" ? "str" : Array.isArray(value) ? "str *" : Buffer.isBuffer(value) ? "void *" : "uint64_t";
  const succeeds = (name: string, ...values: unknown[]): boolean =>
    library.func(`amd_comgr_${name}`, "int", values.map(typeOf))(...values) === 0;
  const call = (name: string, ...values: unknown[]): void =>
    assert(succeeds(name, ...values), `comgr's ${name} failed`);
  const answerOf = (name: string, ...values: unknown[]): bigint => {
    const answer = Buffer.alloc(8);
    call(name, ...values, answer);
    return answer.readBigUInt64LE();
  };
  const textIn = (set: bigint, kind: number): string => {
    const [data, length] = [answerOf("action_data_get_data", set, kind, 0), Buffer.alloc(8)];
    call("get_data", data, length, 0);
    const text = Buffer.alloc(length.readUInt32LE());
    call("get_data", data, length, text);
    return text.toString();
  };

  const [file, options] = [answerOf("create_data", KIND.SOURCE), answerOf("create_action_info")];
  call("set_data", file, source.length, source);
  call("set_data_name", file, "kernel.cl");
  call("action_info_set_isa_name", options, `amdgcn-amd-amdhsa--${chip}`);
  call("action_info_set_language", options, LANGUAGE_OPENCL_1_2);
  call("action_info_set_logging", options, 1);
  // The package's own precompiled header names a file that it does not bring.
  const header = `${run("clang-15", ["-print-resource-dir"]).trim()}/include/opencl-c.h`;
  const flags = ["-O3", "-cl-no-stdinc", "-include", header];
  call("action_info_set_option_list", options, flags, flags.length);
  let input = answerOf("create_data_set");
  call("data_set_add", input, file);
  for (const action of [ACTION.COMPILE_SOURCE_WITH_DEVICE_LIBS_TO_BC, ACTION.CODEGEN_BC_TO_ASSEMBLY]) {
    const output = answerOf("create_data_set");
    if (!succeeds("do_action", action, options, input, output)) throw new Error(textIn(output, KIND.LOG));
    input = output;
  }
  return textIn(input, KIND.SOURCE);
}
