// A process of its own, since Oclgrind is chosen and reports through the real environment and standard error.
// Its arguments are a shape's four numbers and, if any, a pass and the number of the barrier to take out of it.
import { shapeOf } from "@mfleet/kernels/large/gpu";
import { openGpu, withEdit } from "../../../gpu/testing/open-gpu.ts";
import { compareExtremes, reachOf, withShape } from "./card.ts";

const shape = shapeOf(...process.argv.slice(2, 6).map(Number));
const [pass, barrier] = process.argv.slice(6);
const isBarrier = ({ kind }) => kind === "barrier";
const mutate = (shader, name) =>
  name.startsWith(pass) ? withEdit(shader, isBarrier, () => [], Number(barrier)) : shader;

const backend = await openGpu("opencl", { mutate });
const comparison = compareExtremes(withShape(backend, shape), { p: reachOf(shape, true), withDifferences: true });
console.log(
  await comparison.then(
    () => "right",
    () => "wrong",
  ),
);
await backend.close();
