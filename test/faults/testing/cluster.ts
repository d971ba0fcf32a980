/** Real processes, and the things that can go wrong with them. */
import { existsSync } from "node:fs";
import { readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { KEY_PREFIX, queueName } from "@mfleet/protocol";
import { expect } from "vitest";
import type { Child } from "../../testing/child.ts";
import { startMfleet, startServer, startWorker, type TestServer } from "../../testing/mfleet.ts";
import { RedisEndpoint } from "../../testing/network.ts";
import type { TestRedis } from "../../testing/redis.ts";
import { until } from "../../testing/until.ts";

/** On Redis. One more has a key. */
const WORKERS = 2;
const KEYED = "keyed";
/** Many small units, a quick verdict on a silent worker, and enough second runs and checks for faults to hit them too. */
const SETTINGS = {
  MFLEET_MAX_UNIT_COST: "5e6",
  MFLEET_WORKER_TIMEOUT_MS: "2500",
  MFLEET_CHECK_MS: "2000",
  MFLEET_RECHECK_SHARE: "0.1",
  MFLEET_REQUESTS_PER_MINUTE: "0",
};

interface Member {
  readonly name: string;
  readonly child: Child;
  /** What the keys of its queue start with. */
  readonly queue: string;
}

/** A real result, as its worker left it in Redis. */
export interface Delivery {
  readonly queue: string;
  readonly id: string;
  readonly returnvalue: string;
}

export class Cluster {
  endpoint!: RedisEndpoint;
  server!: TestServer;
  readonly members: Member[] = [];
  keyed!: Child;
  #key!: string;

  readonly #seed: string;
  #starts = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  static async start(seed: string): Promise<Cluster> {
    const cluster = new Cluster(seed);
    cluster.endpoint = await RedisEndpoint.start();
    const withKey = cluster.startCoordinator().then(async () => {
      cluster.#key = (await cluster.server.json("/keys", { name: KEYED, role: "worker" })).key;
      await cluster.#joinWithKey();
    });
    await Promise.all([withKey, ...Array.from({ length: WORKERS }, (_, n) => cluster.#join(n))]);
    return cluster;
  }

  /** The primary, reached past any cut. */
  get redis(): TestRedis {
    return this.endpoint.primary;
  }

  async startCoordinator(data?: string): Promise<void> {
    const env = { ...SETTINGS, MFLEET_SEED: `${this.#seed}/${this.#starts++}` };
    this.server = await startServer({ redis: this.endpoint.url, data, port: this.server?.port, env });
  }

  async #joinWithKey(): Promise<void> {
    const args = ["worker", "--server", this.server.url, "--device", "cpu", "--threads", "1", "--name", KEYED];
    this.keyed = startMfleet(args, { env: { MFLEET_KEY: this.#key } });
    await this.keyed.printed(/Ready for work/);
  }

  async #join(place: number): Promise<void> {
    const name = `worker-${place}`;
    const child = await startWorker({ redis: this.endpoint.url, name });
    const [, session] = await child.printed(/session\W+([\da-f]{32})/);
    this.members[place] = { name, child, queue: `${KEY_PREFIX}:${queueName(session)}` };
  }

  /** Silences a worker, and waits until the coordinator has given it up. */
  async #lose({ child, name }: Omit<Member, "queue">, signal: "SIGKILL" | "SIGSTOP"): Promise<void> {
    const isOnline = async () => {
      const { workers } = await this.server.json("/overview");
      return workers.some((worker) => worker.name === name && worker.state !== "offline");
    };
    await until(`${name} to be online`, isOnline);
    child.signal(signal);
    await until(`${name} to be given up`, async () => !(await isOnline()));
  }

  async killWorker(place: number): Promise<void> {
    await this.#lose(this.members[place], "SIGKILL");
    await this.#join(place);
  }

  async killKeyedWorker(): Promise<void> {
    await this.#lose({ name: KEYED, child: this.keyed }, "SIGKILL");
    await this.#joinWithKey();
  }

  /** Whatever it was computing comes back late. */
  async freezeWorker(place: number): Promise<void> {
    await this.#lose(this.members[place], "SIGSTOP");
    this.members[place].child.signal("SIGCONT");
  }

  /** It is back before it is missed, however slowly it starts, since the coordinator is frozen meanwhile. */
  async restartWorkerQuickly(place: number): Promise<void> {
    this.server.child.signal("SIGSTOP");
    await this.members[place].child.stop("SIGKILL");
    await this.#join(place);
    this.server.child.signal("SIGCONT");
  }

  /** The workers finish what they hold meanwhile, so results wait for it. */
  async restartCoordinator(signal: "SIGKILL" | "SIGTERM"): Promise<void> {
    await this.server.child.stop(signal);
    await this.startCoordinator(this.server.data);
  }

  /** Until the coordinator has noticed. Every connection from before then stays dead. */
  async cutNetwork(): Promise<void> {
    this.endpoint.cut();
    await until("the coordinator to notice the cut", async () => !(await fetch(`${this.server.url}/readyz`)).ok);
    this.endpoint.mend();
  }

  /** About half of them, by their names. */
  async damageResidues(): Promise<void> {
    const root = join(this.server.data, "residues");
    await until("a residue", () => existsSync(root));
    const ifGone = (error) => expect(error.code).toBe("ENOENT");
    for (const p of await readdir(root)) {
      for (const name of (await readdir(join(root, p)).catch(ifGone)) ?? [])
        if (/^[0-7]\w+$/.test(name)) await writeFile(join(root, p, name), "damage", { flag: "r+" }).catch(ifGone);
    }
  }

  /** The latest result of each worker that has one. */
  async latestDeliveries(): Promise<Delivery[]> {
    const latest = async ({ queue }) => {
      const events = await this.redis.call("xrevrange", `${queue}:events`, "+", "-", "count", 50);
      const fields = events.map(([, flat]) => flat).find((flat) => flat[1] === "completed");
      const field = (name) => fields[fields.indexOf(name) + 1];
      return fields ? [{ queue, id: field("jobId"), returnvalue: field("returnvalue") }] : [];
    };
    return (await Promise.all(this.members.map(latest))).flat();
  }

  /** Puts a result where the coordinator collects it, and waits until it has been collected and thrown away. */
  async redeliver({ queue, id, returnvalue }: Delivery): Promise<void> {
    // A result whose worker has since been killed comes back through another.
    const target = this.members.some((member) => member.queue === queue) ? queue : this.members[0].queue;
    const discarded = async () => (await this.server.json("/overview")).fleet.counters.discarded;
    const before = await discarded();
    await until(`the second copy of ${id} to be discarded`, async () => {
      await this.redis.call("hset", `${target}:${id}`, "name", "factor", "data", "{}", "returnvalue", returnvalue);
      await this.redis.call("zadd", `${target}:completed`, Date.now(), id);
      return (await discarded()) > before;
    });
  }

  async stop(): Promise<void> {
    await Promise.all([this.server, { child: this.keyed }, ...this.members].map(({ child }) => child.stop("SIGKILL")));
    await this.endpoint.stop();
  }
}
