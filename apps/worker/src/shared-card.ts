/**
 * Notices two workers on one card. Each writes its session under the card's key at every heartbeat and looks at
 * what was there before. Redis is the meeting place because containers share no files.
 */
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { hostname } from "node:os";
import type { EngineInfo } from "@mfleet/engine";
import { KEY_PREFIX } from "@mfleet/protocol";
import type { Redis } from "ioredis";

const BEATS_OF_CLAIM = 5;

/** Each container has a host name of its own, but all on one machine see the same boot id. */
function machineId(): string {
  return process.platform === "linux" ? readFileSync("/proc/sys/kernel/random/boot_id", "utf8") : hostname();
}

/** Gives a function to call at each heartbeat. It answers true once, when another live worker is first seen. */
export function watchCard(
  redis: Redis,
  { device, label, name, detail }: EngineInfo,
  session: string,
): (beatMs: number) => Promise<boolean> {
  // An address is the same by every runtime. Without one, each container may have its own gpu:0.
  const identity = label === device ? [device, name, detail] : [label];
  const card = createHash("sha256")
    .update([machineId(), ...identity].join("\n"))
    .digest("hex");
  let strangers = 0;
  return async (beatMs) => {
    const previous = await redis.set(`${KEY_PREFIX}:cards:${card}`, session, "PX", BEATS_OF_CLAIM * beatMs, "GET");
    // One sighting may be the claim of this worker's last life.
    return previous !== null && previous !== session && ++strangers === 2;
  };
}
