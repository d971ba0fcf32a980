/** A helper's thread: it calls routines on the memory that it shares, one order at a time, until it is ended. */
import { workerData } from "node:worker_threads";
import type { SharedModule } from "@mfleet/runtime";
import { joinModule } from "@mfleet/runtime/join";
import { awaitChange, ORDER } from "./orders.ts";

const { shared, order } = workerData as { shared: SharedModule; order: Int32Array };
const routines = await joinModule(shared);
for (let done = 0; ; ) {
  if (!awaitChange(order, ORDER.given, done, Number.POSITIVE_INFINITY)) continue;
  done = Atomics.load(order, ORDER.given);
  const routine = routines[Atomics.load(order, ORDER.routine)];
  if (!routine) throw new RangeError("a helper was ordered to call a routine that it lacks");
  routine(...new Uint32Array(order.buffer, 4 * ORDER.arguments, Atomics.load(order, ORDER.count)));
  Atomics.store(order, ORDER.done, done);
  Atomics.notify(order, ORDER.done);
}
