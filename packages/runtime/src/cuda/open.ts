/** The CUDA devices of this machine: which card each is, what it can do, and how to open it. */
import { PTX_LEAST_CAPABILITY } from "@mfleet/codegen";
import { InputError } from "@mfleet/math";
import { DriverError, textOf } from "../driver-device.ts";
import { bufferWordsOf, type GpuDevice, type GpuOffer } from "../gpu-device.ts";
import { byPreference, pciAddressOf, uuidOf } from "../identity.ts";
import { answerOf, type Cuda, cuda, STATUS } from "./api.ts";
import { CudaDevice } from "./device.ts";

const ATTRIBUTE = {
  MAX_THREADS_PER_BLOCK: 1,
  MAX_SHARED_MEMORY_PER_BLOCK: 8,
  INTEGRATED: 18,
  PCI_BUS_ID: 33,
  PCI_DEVICE_ID: 34,
  PCI_DOMAIN_ID: 50,
  COMPUTE_CAPABILITY_MAJOR: 75,
  COMPUTE_CAPABILITY_MINOR: 76,
  MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: 97,
};

interface Found extends GpuOffer {
  readonly device: number;
}

function describe(cu: Cuda, ordinal: number): Found {
  const device = Number(answerOf(cu.cuDeviceGet, ordinal));
  const ask = (attribute: number): number => Number(answerOf(cu.cuDeviceGetAttribute, attribute, device));
  const [name, uuid] = [Buffer.alloc(256), Buffer.alloc(16)];
  cu.cuDeviceGetName(name, name.length, device);
  cu.cuDeviceGetUuid_v2(uuid, device);
  const version = Number(answerOf(cu.cuDriverGetVersion));
  const capability = 10 * ask(ATTRIBUTE.COMPUTE_CAPABILITY_MAJOR) + ask(ATTRIBUTE.COMPUTE_CAPABILITY_MINOR);
  return {
    runtime: "cuda",
    name: textOf(name),
    driver: `CUDA ${Math.floor(version / 1000)}.${(version % 1000) / 10}`,
    vendor: "nvidia",
    discrete: ask(ATTRIBUTE.INTEGRATED) === 0,
    pciAddress: pciAddressOf(ask(ATTRIBUTE.PCI_DOMAIN_ID), ask(ATTRIBUTE.PCI_BUS_ID), ask(ATTRIBUTE.PCI_DEVICE_ID), 0),
    uuid: uuidOf(uuid),
    twin: 0,
    obstacle:
      capability < PTX_LEAST_CAPABILITY
        ? `its compute capability is ${capability / 10}, and CUDA needs ${PTX_LEAST_CAPABILITY / 10}; use OpenCL`
        : undefined,
    abilities: {
      software: false,
      wideMultiply: true,
      localBytes: Math.max(
        ask(ATTRIBUTE.MAX_SHARED_MEMORY_PER_BLOCK),
        ask(ATTRIBUTE.MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
      ),
      workgroupLanes: ask(ATTRIBUTE.MAX_THREADS_PER_BLOCK),
      bufferWords: bufferWordsOf(Number(answerOf(cu.cuDeviceTotalMem_v2, device))),
    },
    device,
  };
}

function find(): Found[] {
  const cu = cuda();
  try {
    cu.cuInit(0);
  } catch (error) {
    if (!(error instanceof DriverError)) throw error;
    throw new InputError(error.status === STATUS.NO_DEVICE ? "its driver finds no card" : error.message);
  }
  // A card that no longer answers must not hide the others.
  const faults: string[] = [];
  const found = Array.from({ length: Number(answerOf(cu.cuDeviceGetCount)) }).flatMap((_, ordinal) => {
    try {
      return [describe(cu, ordinal)];
    } catch (error) {
      if (!(error instanceof DriverError)) throw error;
      faults.push(error.message);
      return [];
    }
  });
  if (found.length === 0) throw new InputError(faults[0] ?? "its driver finds no card");
  return found.sort(byPreference);
}

export const listOffers = (): GpuOffer[] => find().map(({ device, ...offer }) => offer);

export function openDevice({ name, pciAddress, uuid }: GpuOffer): GpuDevice {
  const found = find().find((other) => other.pciAddress === pciAddress && other.uuid === uuid);
  if (!found) throw new InputError(`CUDA no longer finds ${name}`);
  return new CudaDevice(cuda(), found.device, found.abilities);
}
