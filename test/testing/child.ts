import { type ChildProcessWithoutNullStreams, type SpawnOptionsWithoutStdio, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { until } from "./until.ts";

export interface Outcome {
  /** Null when a signal ended the process. */
  readonly status: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

const running = new Set<Child>();

/** Kills every process that this test file started and that still runs. For `afterEach` or `afterAll`. */
export async function killChildren(): Promise<void> {
  await Promise.all([...running].map((child) => child.stop("SIGKILL")));
}

process.once("exit", () => {
  for (const child of running) child.signal("SIGKILL");
});

/** A real process, with all that it has printed so far. */
export class Child {
  readonly process: ChildProcessWithoutNullStreams;
  readonly ended: Promise<Outcome>;
  stdout = "";
  stderr = "";

  constructor(file: string, args: readonly string[], options: SpawnOptionsWithoutStdio = {}) {
    this.process = spawn(file, args, options);
    running.add(this);
    this.process.stdout.setEncoding("utf8").on("data", (text: string) => {
      this.stdout += text;
    });
    this.process.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.stderr += text;
    });
    this.process.on("error", (error) => {
      this.stderr += `${error.message}\n`;
    });
    this.ended = new Promise((resolve) => {
      this.process.on("close", (status) => {
        running.delete(this);
        resolve({ status, stdout: this.stdout, stderr: this.stderr });
      });
    });
  }

  get running(): boolean {
    return running.has(this);
  }

  /** The first match in either stream. Fails, with the output, if the process ends without printing it. */
  printed(pattern: RegExp): Promise<RegExpExecArray> {
    const command = this.process.spawnargs.join(" ");
    return until(`${pattern} from ${command}`, () => {
      const match = pattern.exec(this.stderr) ?? pattern.exec(this.stdout);
      if (match || this.running) return match;
      throw new Error(`${command} ended without printing ${pattern}:\n${this.stdout}${this.stderr}`);
    });
  }

  /** The id of the process that it has started for a card, if that is there now. Linux only. */
  processOf(label: string): number | undefined {
    const { pid } = this.process;
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
    return children.map(Number).find((child) => {
      try {
        return readFileSync(`/proc/${child}/cmdline`, "utf8").endsWith(`\0${label}\0`);
      } catch {
        // A probe has just ended.
        return false;
      }
    });
  }

  signal(signal: NodeJS.Signals): void {
    this.process.kill(signal);
  }

  stop(signal: NodeJS.Signals = "SIGTERM"): Promise<Outcome> {
    this.signal(signal);
    // A frozen process handles no signal until it runs again.
    this.signal("SIGCONT");
    return this.ended;
  }
}
