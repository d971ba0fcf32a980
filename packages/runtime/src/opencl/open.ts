/** The OpenCL devices of this machine: which card each is, what it can do, and how to open it. */
import type { OpenClDialect } from "@mfleet/codegen";
import { InputError } from "@mfleet/math";
import { DriverError, type Handle, textOf } from "../driver-device.ts";
import { bufferWordsOf, type GpuDevice, type GpuOffer } from "../gpu-device.ts";
import { byPreference, numberTwins, pciAddressOf, uuidOf } from "../identity.ts";
import { type OpenCl, openCl, query, STATUS } from "./api.ts";
import { OpenClDevice } from "./device.ts";

const PLATFORM_NAME = 0x0902;
const TYPE = { CPU: 2, ALL: 0xffff_ffff };
const INFO = {
  TYPE: 0x1000,
  VENDOR_ID: 0x1001,
  MAX_WORK_GROUP_SIZE: 0x1004,
  MAX_MEM_ALLOC_SIZE: 0x1010,
  GLOBAL_MEM_SIZE: 0x101f,
  LOCAL_MEM_SIZE: 0x1023,
  NAME: 0x102b,
  DRIVER_VERSION: 0x102d,
  EXTENSIONS: 0x1030,
  HOST_UNIFIED_MEMORY: 0x1035,
  OPENCL_C_VERSION: 0x103d,
  UUID_KHR: 0x106a,
  PCI_BUS_ID_NV: 0x4008,
  PCI_SLOT_ID_NV: 0x4009,
  PCI_DOMAIN_ID_NV: 0x400a,
  MAX_WORK_GROUP_SIZE_AMD: 0x4031,
  TOPOLOGY_AMD: 0x4037,
  BOARD_NAME_AMD: 0x4038,
  PCI_BUS_INFO_KHR: 0x410f,
};
/** By PCI vendor, as WebGPU names them. */
const VENDORS: Record<number, string> = { 4318: "nvidia", 4098: "amd", 32902: "intel" };
const TOPOLOGY_TYPE_PCIE_AMD = 1;
const WINDOWS_SOFTWARE_ADAPTER = "Microsoft Basic Render Driver";
const MAX_LISTED = 256;

type Ask = (what: number) => Buffer;
/** For what a driver may not know, though it lists the extension. */
type AskMaybe = (what: number, extension: string) => Buffer | undefined;

interface Found extends GpuOffer {
  readonly platform: Handle;
  readonly device: Handle;
  readonly dialect: OpenClDialect;
  readonly memoryBytes: number;
}

function listHandles(list: (...values: unknown[]) => void, ...subject: unknown[]): Handle[] {
  const [handles, count] = [new BigUint64Array(MAX_LISTED), new Uint32Array(1)];
  try {
    list(...subject, MAX_LISTED, handles, count);
  } catch (error) {
    const { status } = error as DriverError;
    if (status !== STATUS.CL_PLATFORM_NOT_FOUND_KHR && status !== STATUS.CL_DEVICE_NOT_FOUND) throw error;
  }
  return [...handles.subarray(0, count[0])];
}

function pciAddressFrom(ask: AskMaybe): string | undefined {
  const standard = ask(INFO.PCI_BUS_INFO_KHR, "cl_khr_pci_bus_info");
  if (standard) {
    const part = (index: number): number => standard.readUInt32LE(4 * index);
    return pciAddressOf(part(0), part(1), part(2), part(3));
  }
  const [domain = 0, bus, slot] = [INFO.PCI_DOMAIN_ID_NV, INFO.PCI_BUS_ID_NV, INFO.PCI_SLOT_ID_NV].map((what) =>
    ask(what, "cl_nv_device_attribute_query")?.readUInt32LE(),
  );
  if (bus !== undefined && slot !== undefined) return pciAddressOf(domain, bus, slot >> 3, slot & 7);
  const topology = ask(INFO.TOPOLOGY_AMD, "cl_amd_device_attribute_query");
  if (topology?.readUInt32LE() !== TOPOLOGY_TYPE_PCIE_AMD) return undefined;
  return pciAddressOf(0, topology.readUInt8(21), topology.readUInt8(22), topology.readUInt8(23));
}

function describe(cl: OpenCl, platform: Handle, device: Handle): Omit<Found, "twin"> {
  const ask: Ask = (what) => query(cl.clGetDeviceInfo, device, what);
  const amount = (what: number): number => Number(ask(what).readBigUInt64LE());
  const extensions = textOf(ask(INFO.EXTENSIONS)).split(/\s+/);
  const askMaybe: AskMaybe = (what, extension) => {
    try {
      return extensions.includes(extension) ? ask(what) : undefined;
    } catch {
      return undefined;
    }
  };
  const chipName = textOf(ask(INFO.NAME));
  const software = (ask(INFO.TYPE).readUInt32LE() & TYPE.CPU) !== 0 || chipName === WINDOWS_SOFTWARE_ADAPTER;
  const vendorId = ask(INFO.VENDOR_ID).readUInt32LE();
  const uuid = askMaybe(INFO.UUID_KHR, "cl_khr_device_uuid");
  // AMD's own name for a device is that of its chip, such as gfx1030.
  const boardName = askMaybe(INFO.BOARD_NAME_AMD, "cl_amd_device_attribute_query");
  // AMD's standard figure is 256. A kernel that states its size, as ours do, may have this many.
  const amdLanes = askMaybe(INFO.MAX_WORK_GROUP_SIZE_AMD, "cl_amd_device_attribute_query")?.readUInt32LE();
  const language = textOf(ask(INFO.OPENCL_C_VERSION));
  return {
    runtime: "opencl",
    name: (boardName && textOf(boardName)) || chipName,
    driver: `${textOf(query(cl.clGetPlatformInfo, platform, PLATFORM_NAME))} ${textOf(ask(INFO.DRIVER_VERSION))}`,
    vendor: VENDORS[vendorId] ?? vendorId.toString(16),
    discrete: !software && ask(INFO.HOST_UNIFIED_MEMORY).readUInt32LE() === 0,
    pciAddress: software ? undefined : pciAddressFrom(askMaybe),
    uuid: uuid && uuidOf(uuid),
    obstacle: / 1\.[01]\b/.test(language) ? `its driver has only ${language}, and mfleet needs 1.2` : undefined,
    abilities: {
      software,
      wideMultiply: true,
      localBytes: amount(INFO.LOCAL_MEM_SIZE),
      workgroupLanes: amdLanes ?? amount(INFO.MAX_WORK_GROUP_SIZE),
      bufferWords: bufferWordsOf(amount(INFO.GLOBAL_MEM_SIZE), amount(INFO.MAX_MEM_ALLOC_SIZE)),
    },
    platform,
    device,
    memoryBytes: amount(INFO.GLOBAL_MEM_SIZE),
    // Other drivers reach NVIDIA's cards too, but only its own compiler takes PTX.
    dialect: extensions.includes("cl_nv_compiler_options") ? "ptx" : "plain",
  };
}

const isSameOffer = (a: GpuOffer, b: GpuOffer): boolean =>
  (["name", "driver", "pciAddress", "uuid", "twin"] as const).every((field) => a[field] === b[field]);

function find(): Found[] {
  const cl = openCl();
  const platforms = listHandles(cl.clGetPlatformIDs);
  if (platforms.length === 0) throw new InputError("it finds no platform; install the card's OpenCL driver");
  // A driver that fails, or a card that no longer answers, must not hide the others.
  const faults: string[] = [];
  const despiteFaults = <Item>(list: () => Item[]): Item[] => {
    try {
      return list();
    } catch (error) {
      if (!(error instanceof DriverError)) throw error;
      faults.push(error.message);
      return [];
    }
  };
  // Twins are numbered within a platform, so two files that name one driver give equal offers.
  const found = platforms.flatMap((platform) => {
    const devices = despiteFaults(() => listHandles(cl.clGetDeviceIDs, platform, TYPE.ALL));
    return numberTwins(devices.flatMap((device) => despiteFaults(() => [describe(cl, platform, device)])));
  });
  if (found.length === 0) throw new InputError(faults[0] ?? "its drivers find no device");
  return found.filter((offer) => offer === found.find((other) => isSameOffer(offer, other))).sort(byPreference);
}

export const listOffers = (): GpuOffer[] => find().map(({ platform, device, dialect, memoryBytes, ...offer }) => offer);

export function openDevice(offer: GpuOffer): GpuDevice {
  const found = find().find((other) => isSameOffer(offer, other));
  if (!found) throw new InputError(`OpenCL no longer finds ${offer.name}`);
  return new OpenClDevice(openCl(), found);
}
