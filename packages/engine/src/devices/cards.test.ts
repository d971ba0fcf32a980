import { expect, test } from "vitest";
import { cardsOf } from "./cards.ts";
import { offersNamed, parseGpuName } from "./device-names.ts";
import { nameOffer } from "./survey.ts";

const [FIRST, SECOND] = ["0000:01:00.0", "0000:41:00.0"];

const listed = (runtime, ...offers) =>
  offers
    .map((offer) => ({
      runtime,
      name: "RTX 4070",
      driver: runtime,
      vendor: "nvidia",
      discrete: true,
      twin: 0,
      abilities: {},
      ...offer,
    }))
    .map(nameOffer);
const grouped = (...lists) => cardsOf(lists.flat()).map(({ offers }) => offers.map(({ device }) => device).join("+"));

test("an address or a UUID joins the runtimes of a card, whatever their order and names", () => {
  const openCl = listed(
    "opencl",
    { pciAddress: SECOND },
    { pciAddress: FIRST },
    { uuid: "ab", vendor: "intel", name: "Arc" },
  );
  const webGpu = listed(
    "webgpu",
    { pciAddress: FIRST, name: "other" },
    { pciAddress: SECOND },
    { uuid: "ab", vendor: "intel" },
  );
  expect(grouped(openCl, webGpu)).toEqual(["opencl:1+gpu:0", "opencl:0+gpu:1", "opencl:2+gpu:2"]);
});

const CUDA = listed("cuda", { pciAddress: FIRST, uuid: "aa" }, { pciAddress: SECOND, uuid: "bb" });

test("an offer with an address and a UUID joins those that have only one, in any order", () => {
  const lists = [
    listed("webgpu", { uuid: "bb" }, { uuid: "aa" }),
    listed("opencl", { pciAddress: FIRST }, { pciAddress: SECOND }),
    CUDA,
  ];
  for (const order of [lists, lists.toReversed()]) {
    expect(grouped(...order)).toEqual(["cuda:0+opencl:0+gpu:1", "cuda:1+opencl:1+gpu:0"]);
    expect(cardsOf(order.flat()).map(({ id }) => id)).toEqual([FIRST, SECOND]);
  }
});

test("a UUID joins two runtimes that disagree on the address, unless a driver gives it to two cards", () => {
  expect(grouped(CUDA, listed("opencl", { pciAddress: "0001:41:00.0", uuid: "bb" }))).toEqual([
    "cuda:0",
    "cuda:1+opencl:0",
  ]);
  const model = [FIRST, SECOND].map((pciAddress) => ({ pciAddress, uuid: "cc", vendor: "intel" }));
  expect(grouped(listed("opencl", ...model), listed("webgpu", ...model.toReversed()))).toEqual([
    "opencl:0+gpu:1",
    "opencl:1+gpu:0",
  ]);
});

test("under WSL2 CUDA alone gives every card, and Vulkan on Direct3D adds none", () => {
  const translated = listed(
    "webgpu",
    { name: "Microsoft Direct3D12 (RTX 4070)", uuid: "dd" },
    { abilities: { software: true } },
  );
  expect(grouped(CUDA)).toEqual(["cuda:0", "cuda:1"]);
  expect(grouped(CUDA, translated)).toEqual(["cuda:0", "cuda:1"]);
});

test("devices that share an address are known by their UUIDs, and the whole card is left out", () => {
  const parts = listed("cuda", { pciAddress: FIRST, uuid: "aa" }, { pciAddress: FIRST, uuid: "bb" });
  const cards = cardsOf([...parts, ...listed("opencl", { pciAddress: FIRST })]);
  expect(cards.map(({ id, offers }) => [id, offers.length])).toEqual([
    ["aa", 1],
    ["bb", 1],
  ]);
});

test("a card that Windows lists twice under Remote Desktop is one card", () => {
  const webGpu = listed("webgpu", {}, { twin: 1, obstacle: "hidden" });
  expect(grouped(listed("opencl", { pciAddress: FIRST }), webGpu)).toEqual(["opencl:0+gpu:0"]);
  expect(grouped(webGpu)).toEqual(["gpu:0"]);
});

test("a card that Dawn mistakes for another is still reached by OpenCL", () => {
  const openCl = listed("opencl", { pciAddress: FIRST, name: "RTX 4070 Ti" }, { pciAddress: SECOND });
  const webGpu = listed("webgpu", { name: "RTX 4070 Ti" }, { obstacle: "hidden" });
  expect(grouped(openCl, webGpu)).toEqual(["opencl:0+gpu:0", "opencl:1"]);
});

test("an offer that could be either of two cards, or one under another name, is left out", () => {
  const twins = listed("opencl", { pciAddress: FIRST }, { pciAddress: SECOND });
  expect(grouped(twins, listed("webgpu", {}))).toEqual(["opencl:0", "opencl:1"]);
  expect(grouped(twins.slice(0, 1), listed("webgpu", { name: "NVIDIA GeForce RTX 4070" }))).toEqual(["opencl:0"]);
});

test("another maker's card is another card, an integrated one comes last, and software is none", () => {
  const webGpu = listed(
    "webgpu",
    { vendor: "intel", name: "Iris", discrete: false, pciAddress: "0000:00:02.0" },
    { abilities: { software: true } },
  );
  expect(grouped(listed("opencl", { pciAddress: FIRST }), webGpu)).toEqual(["opencl:0", "gpu:0"]);
});

test("a card is named by its address for any runtime or for one", () => {
  const offers = [
    ...listed("opencl", { pciAddress: "0000:0a:00.0" }),
    ...listed("webgpu", { pciAddress: FIRST }, { pciAddress: "0000:0a:00.0" }),
  ];
  const named = (text) => offersNamed(parseGpuName(text), { offers, absences: [] }).map(({ device }) => device);
  expect(["card:0000:0A:00.0", "gpu:0000:0a:00.0", "gpu", "gpu:1", "opencl"].map(named)).toEqual([
    ["opencl:0", "gpu:1"],
    ["gpu:1"],
    ["gpu:0"],
    ["gpu:1"],
    ["opencl:0"],
  ]);
  expect(() => named(`opencl:${FIRST}`)).toThrow(/there is no opencl:0000:01:00.0: found opencl:0 \(RTX 4070\)/);
});
