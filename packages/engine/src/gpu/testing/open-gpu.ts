import { byExponentThenK } from "@mfleet/math";
import { GPU_RUNTIMES, openGpuDevice } from "@mfleet/runtime/registry";
import { provideCuda } from "@mfleet/runtime/testing/cuda";
import { survey } from "../../devices/survey.ts";
import { backendOn } from "../gpu-backend.ts";
import { defaultSettings } from "../settings.ts";

export const RUNTIMES = Object.keys(GPU_RUNTIMES);

const offers = new Map();

export async function firstOffer(runtime) {
  if (!offers.has(runtime)) {
    if (runtime === "cuda") provideCuda();
    const found = await survey([runtime]);
    if (found.offers.length === 0) throw new Error(found.absences.join());
    offers.set(runtime, found.offers[0]);
  }
  return offers.get(runtime);
}

/** The same device, whose shaders first go through `mutate(shader, name)`. */
function mutated(device, mutate) {
  const passOf = (pass) => ({ ...pass, shader: () => mutate(pass.shader(), pass.name) });
  const orderOf = (order) =>
    order.launches
      ? { ...order, launches: order.launches.map((each) => ({ ...each, pass: passOf(each.pass) })) }
      : order;
  return {
    abilities: device.abilities,
    kept: device.kept && { ...device.kept, carryOut: (orders) => device.kept.carryOut(orders.map(orderOf)) },
    submit: (submission, read) => device.submit({ ...submission, passes: submission.passes.map(passOf) }, read),
    close: () => device.close(),
  };
}

/** The shader with its `nth` statement that `matches`, counted from the end if negative, replaced by those of `edit`. */
export function withEdit(shader, matches, edit, nth = 0) {
  const flatten = (body) => body.flatMap((statement) => [statement, ...flatten(statement.body ?? [])]);
  const chosen = flatten(shader.body).filter(matches).at(nth);
  if (!chosen) throw new Error("the shader has no such statement");
  const rewrite = (body) =>
    body.flatMap((statement) => {
      if (statement === chosen) return edit(statement);
      return statement.body ? { ...statement, body: rewrite(statement.body) } : statement;
    });
  return { ...shader, body: rewrite(shader.body) };
}

/** The runtime's first device with its default settings, whatever has been tuned. `abilities` makes it pose as another. */
export async function openGpu(runtime, { settings = {}, abilities = {}, mutate = (shader) => shader } = {}) {
  const real = await openGpuDevice(await firstOffer(runtime));
  const device = { ...mutated(real, mutate), abilities: { ...real.abilities, ...abilities } };
  return backendOn(device, { ...defaultSettings(device.abilities), ...settings });
}

export const inOrder = (candidates) => candidates.toSorted(byExponentThenK);

export const goOn = () => {};
