/** Finds the fastest settings for a device by timing one search under each, a setting at a time. */
import { type Candidate, referenceWitnesses } from "@mfleet/math";
import type { GpuDevice } from "@mfleet/runtime";
import type { Checkpoint } from "../backend.ts";
import { testFactoring } from "../factor/self-test.ts";
import { calibrate, taskOf, timedTaskOf, timeMs } from "../factor/timed-search.ts";
import { witnessesOn } from "../factor/witnesses.ts";
import { Throttle } from "../throttle.ts";
import { backendOn } from "./gpu-backend.ts";
import { defaultSettings, type GpuSettings, SEGMENT_KIB, suits, WIDE_LIMB_BITS, withSegment } from "./settings.ts";

/** A change has to win by more than the noise of one timing. */
const LEAST_GAIN = 1.02;
const TRIAL_MS = 700;
/** A timing may be out by a tick of the host's timers, which must stay well below the least gain. */
const TRIAL_LATENESSES = 100;

const CHOICES: { readonly [Key in keyof GpuSettings]?: readonly GpuSettings[Key][] } = {
  limbBits: [13, 14, 15, WIDE_LIMB_BITS],
  interleave: [1, 2, 3],
  workgroupSize: [32, 64, 128, 256],
  segmentKiB: SEGMENT_KIB,
  sieveLanes: [256, 512, 1024],
  sieveDepth: [50_000, 100_000, 300_000, 600_000, 1_000_000, 2_000_000, 4_000_000],
  patternDepth: [64, 128, 256, 1_024],
  dispatchMs: [15, 30, 80],
};

export interface TuneOptions {
  /** How long each variant is timed, after a warm-up of the same length. */
  readonly trialMs?: number;
  /** No variant is begun after this long. */
  readonly limitMs?: number;
  readonly choices?: typeof CHOICES;
}

export interface TuneTrial {
  readonly settings: GpuSettings;
  /** 0 for a variant that failed. */
  readonly kPerSecond: number;
  readonly fault?: string;
}

export interface TuneReport {
  /** The first has the default settings, or the nearest that the driver takes. */
  readonly trials: readonly TuneTrial[];
  /** It has passed the self-test. */
  readonly best: TuneTrial;
}

export async function tuneGpu(
  device: GpuDevice,
  { trialMs, limitMs = 90_000, choices = CHOICES }: TuneOptions,
  checkpoint: Checkpoint,
): Promise<TuneReport> {
  const endsAtMs = performance.now() + limitMs;
  const listOf = (witnesses: readonly Candidate[]): string => witnesses.map(({ k }) => k).join();
  const throttle = new Throttle();
  await throttle.measureTimers();
  const first = backendOn(device, defaultSettings(device.abilities), throttle);
  const k = await calibrate(first, trialMs ?? Math.max(TRIAL_MS, TRIAL_LATENESSES * throttle.timerLateMs), checkpoint);
  const defaults = first.gpu?.settings ?? defaultSettings(device.abilities);
  // The short search is held against the reference, and the long one against the defaults' answer.
  const [short, long] = [taskOf(4_000, 1), timedTaskOf(k)];
  const expected = new Map([
    [short, listOf(referenceWitnesses(short.slices, short.witnessBits, short.salt))],
    [long, listOf(await witnessesOn(first, long, checkpoint))],
  ]);
  const attempt = async (settings: GpuSettings): Promise<TuneTrial> => {
    // A variant that is refused has failed: a smaller one must not be timed in its name.
    const backend = backendOn(device, settings, throttle, (refusal) => {
      throw refusal;
    });
    for (const [task, witnesses] of expected) {
      if (listOf(await witnessesOn(backend, task, checkpoint)) !== witnesses) throw new Error("wrong witnesses");
    }
    return { settings, kPerSecond: (1_000 * k) / (await timeMs(backend, long, checkpoint)) };
  };

  let best = await attempt(defaults);
  const trials = [best];
  for (const [key, values] of Object.entries(choices)) {
    const current = best.settings;
    for (const value of values.filter((choice) => choice !== current[key as keyof GpuSettings])) {
      const settings =
        key === "segmentKiB" ? withSegment(current, value as GpuSettings[typeof key]) : { ...current, [key]: value };
      if (!suits(settings, device.abilities) || performance.now() > endsAtMs) continue;
      const trial = await attempt(settings).catch(({ message }: Error) => ({
        settings,
        kPerSecond: 0,
        fault: message,
      }));
      checkpoint();
      trials.push(trial);
      if (trial.kPerSecond > LEAST_GAIN * best.kPerSecond) best = trial;
    }
  }

  await testFactoring(backendOn(device, best.settings, throttle), checkpoint);
  return { trials, best };
}
