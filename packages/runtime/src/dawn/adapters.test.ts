import { copyFileSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { probe } from "../probe/probe.ts";
import { arrangeAdapters } from "./adapters.ts";

afterEach(() => vi.unstubAllEnvs());

async function listWithDrivers(files) {
  vi.stubEnv("VK_DRIVER_FILES", files.join(":"));
  return (await probe("webgpu")).offers;
}

const arrange = (...cards) =>
  arrangeAdapters(
    cards.map(([name]) => ({ name, driver: "driver", software: name === "llvmpipe" })),
    cards.map(([name, pciAddress]) => ({ name, pciAddress, discrete: /^R/.test(name) })),
  );

test("lists nothing without a driver", async () => {
  expect(await listWithDrivers(["/no/such/driver.json"])).toEqual([]);
});

test("a probe that crashes leaves no offers, and the reason", async () => {
  vi.stubEnv("NODE_OPTIONS", "--no-addons");
  expect(await probe("webgpu")).toEqual({
    offers: [],
    isBroken: true,
    absence: expect.stringMatching(/could not be listed: .*addon/),
  });
});

test("a probe of an unknown runtime lists no other's adapters", async () => {
  expect(await probe("vulkan")).toMatchObject({
    offers: [],
    absence: expect.stringMatching(/no GPU runtime "vulkan"/),
  });
});

test("a probe that hangs is ended, and the reason says so", async () => {
  vi.stubEnv("NODE_OPTIONS", "--import=data:text/javascript,for(;;);");
  expect(await probe("webgpu", AbortSignal.timeout(100))).toEqual({
    offers: [],
    isBroken: true,
    absence: expect.stringMatching(/^its devices could not be listed: its probe gave no answer in \d+ s$/),
  });
});

test("lists a device once though two driver files show it", async () => {
  const installed = () =>
    ["/usr/share/vulkan/icd.d", "/etc/vulkan/icd.d"]
      .filter((folder) => existsSync(folder))
      .flatMap((folder) => readdirSync(folder).map((file) => join(folder, file)));
  const drivers = process.env.VK_DRIVER_FILES?.split(":") ?? installed();
  const directory = mkdtempSync(join(tmpdir(), "mfleet-icd-"));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const copies = drivers.map((_, index) => join(directory, `${index}.json`));
  for (const [index, driver] of drivers.entries()) copyFileSync(driver, copies[index]);

  const namesWith = async (files) => (await listWithDrivers(files)).map(({ name }) => name);
  const once = await namesWith(drivers);
  expect(await namesWith([...drivers, ...copies])).toEqual(once);
  expect(once).not.toEqual([]);
});

test("identical cards keep their numbers in any order, and only the one in front opens", () => {
  const [first, second] = [
    ["RTX 4090", "0000:01:00.0"],
    ["RTX 4090", "0000:41:00.0"],
  ];
  const hidden = (tag) => ({ obstacle: expect.stringContaining(`DRI_PRIME=${tag}`), environment: { DRI_PRIME: tag } });
  expect(arrange(first, second, ["llvmpipe"])).toMatchObject([
    { pciAddress: first[1], obstacle: undefined },
    { pciAddress: second[1], ...hidden("pci-0000_41_00_0") },
    { obstacle: undefined, abilities: { software: true } },
  ]);
  expect(arrange(second, first)).toMatchObject([
    { pciAddress: first[1], ...hidden("pci-0000_01_00_0") },
    { pciAddress: second[1], obstacle: undefined },
  ]);
});

test("a card whose name is part of an earlier card's name is not mistaken for it", () => {
  const cards = arrange(["RTX 3080 Ti", "0000:01:00.0"], ["RTX 3080", "0000:02:00.0"]);
  expect(cards.map(({ obstacle }) => !obstacle)).toEqual([true, false]);
});

test("a discrete card comes before an integrated one at a lower address", () => {
  const cards = arrange(["llvmpipe"], ["Iris Xe", "0000:00:02.0"], ["RTX 4090", "0000:01:00.0"]);
  expect(cards.map(({ name }) => name)).toEqual(["RTX 4090", "Iris Xe", "llvmpipe"]);
});

test("one card under two drivers is listed once", () => {
  expect(arrange(["RX 7900 (RADV)", "0000:03:00.0"], ["RX 7900", "0000:03:00.0"])).toHaveLength(1);
});

test("identical cards with no address are refused, with the way out", () => {
  const twin = { name: "Radeon Pro", driver: "D3D12", software: false };
  expect(arrangeAdapters([twin, twin], [])[1].obstacle).toMatch(/container or machine of its own/);
});
