/** Keeps the memory and threads of closed registers for the next, as a run of short tests opens thousands. */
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

export class TeamPool {
  private readonly machine: Machine;
  private readonly routines = new Map<boolean, Routine[]>();
  private idle: { team: Team; kind: string }[] = [];
  private timer: NodeJS.Timeout | undefined;

  constructor(machine: Machine) {
    this.machine = machine;
  }

  /** The first `bytes` of its memory are zeros. */
  async borrow(wanted: TeamWanted): Promise<Loan> {
    const kind = `${wanted.threads > 1} ${wanted.prefetches}`;
    const kept = this.idle.find(
      (each) => each.kind === kind && !each.team.failure && each.team.module.memory.length >= wanted.bytes,
    );
    if (kept) {
      this.idle = this.idle.filter((each) => each !== kept);
      const { buffer, byteOffset } = kept.team.module.memory;
      new Float64Array(buffer, byteOffset, wanted.bytes / 8).fill(0);
    } else this.keepAtMost(0);
    const team = kept?.team ?? (await this.newTeam(wanted));
    team.grow(wanted.threads);
    return {
      team,
      giveBack: () => {
        this.idle.unshift({ team, kind });
        this.keepAtMost(MOST_IDLE);
        clearTimeout(this.timer);
        this.timer = setTimeout(() => this.keepAtMost(0), IDLE_MS).unref();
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

  private keepAtMost(count: number): void {
    for (const { team } of this.idle.splice(count)) team.end();
  }
}
