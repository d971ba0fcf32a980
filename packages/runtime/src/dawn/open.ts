/** WebGPU in Node, through Dawn. */
import { InputError } from "@mfleet/math";
import { create } from "webgpu";
import type { GpuDevice, GpuOffer } from "../gpu-device.ts";
import { WebGpuDevice } from "../webgpu/device.ts";
import { arrangeAdapters, type DawnAdapter } from "./adapters.ts";
import { withoutSpinning } from "./polling.ts";

/** Dawn's objects crash the process if their instance is collected first, and some outlive `close`. */
const instances = new Map<string, GPU>();

async function requestAdapter(name: string): Promise<GPUAdapter> {
  const instance =
    instances.get(name) ??
    create([
      `adapter=${name}`,
      // Our shaders set up their own local memory and bound their own indexes. Dawn's guards against untrusted
      // shaders would add a 64-bit counter to every loop, the ladder's included.
      "enable-dawn-features=disable_workgroup_init,disable_robustness",
      "disable-dawn-features=timestamp_quantization",
    ]);
  instances.set(name, instance);
  // Otherwise Dawn puts an integrated GPU ahead of a discrete one.
  const adapter = await instance.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) throw new Error(`WebGPU could not open ${name}`);
  return adapter;
}

export async function listOffers(): Promise<GpuOffer[]> {
  // WebGPU has no call that lists adapters. Dawn lists those of the platform's one backend when asked for a name
  // that none has.
  const refusal = await requestAdapter("<none>").then(
    () => "",
    (error: Error) => error.message,
  );
  const adapters: DawnAdapter[] = [];
  for (const [, name = ""] of refusal.matchAll(/, name: '(.*)'$/gm)) {
    const { info } = await requestAdapter(name);
    adapters.push({ name, driver: info.description, vendor: info.vendor, software: info.isFallbackAdapter });
  }
  if (adapters.length === 0) throw new InputError("it finds no adapter; install a GPU driver");
  // Elsewhere Dawn does not run on Vulkan, whose order would say nothing of Dawn's.
  if (process.platform !== "linux") return arrangeAdapters(adapters, []);
  const { listVulkanDevices } = await import("./vulkan-devices.ts");
  return arrangeAdapters(adapters, listVulkanDevices());
}

export async function openDevice({ name, abilities }: GpuOffer): Promise<GpuDevice> {
  const adapter = await requestAdapter(name);
  const requiredFeatures = (["timestamp-query"] as const).filter((feature) => adapter.features.has(feature));
  return new WebGpuDevice(await adapter.requestDevice({ requiredFeatures }), abilities.software, withoutSpinning);
}
