/** Keeps the memory and threads of closed registers for the next, as a run of short tests opens thousands. */
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import type { Routine } from "@mfleet/codegen";
import { transformRoutines } from "@mfleet/kernels/large/cpu";
import type { Machine } from "@mfleet/runtime";
import { Team } from "./team.ts";

const MOST_IDLE = 2;
const IDLE_MS = 30_000;
/** Up to here a size is rounded up to a power of 2, so that rising exponents seldom need a new module. */
const [LEAST_BYTES, MOST_ROUNDED_BYTES] = [2 ** 22, 2 ** 27];

export interface TeamWanted {
  readonly bytes: number;
  readonly threads: number;
  readonly prefetches: boolean;
}

export interface Loan {
  readonly team: Team;
  giveBack(): void;
}

/** V8 does not count shared memory, so by itself it would leave gigabytes of it uncollected. */
function collectGarbage(): void {
  setFlagsFromString("--expose-gc");
  runInNewContext("gc")();
}

/** Small sets must not keep a large memory alive. */
const suits = ({ failure, module: { memory } }: Team, bytes: number): boolean =>
  !failure && memory.length >= bytes && memory.length <= 2 * Math.max(bytes, MOST_ROUNDED_BYTES);

interface Idle {
  readonly team: Team;
  readonly kind: string;
  readonly timer: NodeJS.Timeout;
}

export class TeamPool {
  private readonly machine: Machine;
  private readonly routines = new Map<boolean, Routine[]>();
  /** The latest first. */
  private readonly idle: Idle[] = [];

  constructor(machine: Machine) {
    this.machine = machine;
  }

  /** The first `bytes` of its memory are zeros. */
  async borrow(wanted: TeamWanted): Promise<Loan> {
    const kind = `${wanted.threads > 1} ${wanted.prefetches}`;
    const kept = this.idle.find((each) => each.kind === kind && suits(each.team, wanted.bytes));
    if (kept) {
      this.remove(kept);
      const { buffer, byteOffset } = kept.team.module.memory;
      new Float64Array(buffer, byteOffset, wanted.bytes / 8).fill(0);
    } else await this.end([...this.idle]);
    const team = kept?.team ?? (await this.newTeam(wanted));
    team.grow(wanted.threads);
    return {
      team,
      giveBack: () => {
        const timer: NodeJS.Timeout = setTimeout(
          () => this.end(this.idle.filter((each) => each.timer === timer)),
          IDLE_MS,
        );
        this.idle.unshift({ team, kind, timer: timer.unref() });
        void this.end(this.idle.slice(MOST_IDLE));
      },
    };
  }

  private async newTeam({ bytes, threads, prefetches }: TeamWanted): Promise<Team> {
    const { target, vectorLanes } = this.machine;
    const routines = this.routines.get(prefetches) ?? transformRoutines({ target, vectorLanes, prefetches });
    this.routines.set(prefetches, routines);
    const memoryBytes = bytes > MOST_ROUNDED_BYTES ? bytes : Math.max(LEAST_BYTES, 2 ** Math.ceil(Math.log2(bytes)));
    return new Team(await this.machine.compile(routines, { memoryBytes, isShared: threads > 1 }));
  }

  private remove(idle: Idle): void {
    clearTimeout(idle.timer);
    this.idle.splice(this.idle.indexOf(idle), 1);
  }

  private async end(unwanted: Idle[]): Promise<void> {
    const hasShared = unwanted.some(({ team }) => team.module.shared);
    for (const idle of unwanted) this.remove(idle);
    // Emptying the list lets go of the teams.
    await Promise.all(unwanted.splice(0).map(({ team }) => team.end()));
    if (hasShared) collectGarbage();
  }
}
