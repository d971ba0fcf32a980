import { expect, test } from "vitest";
import { byPreference } from "./identity.ts";

test("a maker's driver comes before one that translates, and an offer with an address before one without", () => {
  const inOrder = [
    { driver: "NVIDIA CUDA 560.94", discrete: true, pciAddress: "0000:01:00.0" },
    { driver: "NVIDIA CUDA 560.94", discrete: true, pciAddress: "0000:41:00.0" },
    { driver: "rusticl 25.0", discrete: true },
    { driver: "Intel(R) OpenCL Graphics 31.0", discrete: false },
    { driver: "OpenCLOn12 1.1.0", discrete: true },
    { driver: "Portable Computing Language 3.1", discrete: false, abilities: { software: true } },
  ].map((offer) => ({ abilities: { software: false }, ...offer }));
  expect(inOrder.toReversed().sort(byPreference)).toEqual(inOrder);
});
