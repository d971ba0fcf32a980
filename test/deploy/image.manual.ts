/**
 * `npm run test:image`: builds the image with Buildah and runs each service from it with the command, settings,
 * volumes and health check of docker-compose.yml. It needs root and no engine.
 *
 * The services share one new network namespace, so their ports are the compose file's and nobody else can reach them.
 */
import { execFileSync, spawnSync } from "node:child_process";
import { chownSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { Child, killChildren } from "../testing/child.ts";
import { removeScratchDirs, scratchDir } from "../testing/mfleet.ts";
import { until } from "../testing/until.ts";
import { composeConfig, ROOT } from "./testing/compose.ts";
import { expectMainJobFactors, MAIN_JOB_ARGS } from "./testing/main-job.ts";

const IMAGE = "localhost/mfleet-test";
const NETWORK = `mfleet-test-${process.pid}`;
const IMAGE_USER = 10001;
const volumes = scratchDir();
const containers: string[] = [];

const run = (program, ...args) => execFileSync(program, args, { encoding: "utf8", maxBuffer: 2 ** 26 }).trim();

function mountOf(volume) {
  const [source, target, mode] =
    typeof volume === "string" ? volume.split(":") : [volume.source, volume.target, volume.read_only ? "ro" : "rw"];
  mkdirSync(join(volumes, source), { recursive: true, mode: 0o700 });
  chownSync(join(volumes, source), IMAGE_USER, IMAGE_USER);
  return `--volume=${join(volumes, source)}:${target}:${mode}`;
}

/** Gives the arguments of `ip` that run a command in a new container of this service. */
function containerOf(service) {
  const container = run("buildah", "from", "--pull-never", "--add-host=redis:127.0.0.1", IMAGE);
  containers.push(container);
  // Buildah deletes the mount points that it had to make, which breaks a command that runs beside another.
  const root = run("buildah", "mount", container);
  run(
    "touch",
    ...["run/.containerenv", "etc/hosts", "etc/hostname", "etc/resolv.conf"].map((file) => join(root, file)),
  );
  const options = [
    ...Object.entries(service.environment ?? {}).map(([name, value]) => `--env=${name}=${value}`),
    ...service.volumes.map(mountOf),
    ...service.cap_drop.map((capability) => `--cap-drop=${capability}`),
  ];
  const buildah = ["buildah", "run", "--isolation=chroot", "--add-history=false", ...options, container, "--"];
  return (command) => ["netns", "exec", NETWORK, ...buildah, ...command];
}

async function up(service) {
  const inside = containerOf(service);
  const child = new Child("ip", inside(service.command));
  const [form, ...words] = service.healthcheck.test.map((word) => word.replaceAll("$$", "$"));
  await until(`${service.command.join(" ")} to be healthy`, () => {
    if (!child.running) throw new Error(child.stdout + child.stderr);
    return spawnSync("ip", inside(form === "CMD" ? words : ["sh", "-c", ...words])).status === 0;
  });
  return { child, exec: (...command) => run("ip", ...inside(command)) };
}

afterAll(async () => {
  // Buildah passes no signal on, so the services are found by the namespace that this test made for them.
  const { stdout } = spawnSync("ip", ["netns", "pids", NETWORK], { encoding: "utf8" });
  spawnSync("kill", ["-KILL", ...stdout.split("\n").filter(Boolean)]);
  await killChildren();
  spawnSync("ip", ["netns", "delete", NETWORK]);
  spawnSync("buildah", ["rm", ...containers]);
  removeScratchDirs();
});

test("the image runs the compose cluster's main job, not as root, natively and through WebGPU", async () => {
  const { services } = composeConfig(["docker-compose.yml"], { MFLEET_THREADS: "1" });
  const base = `--build-arg=BASE=${process.env.MFLEET_BASE_IMAGE || services.worker.build.args.BASE}`;
  run("buildah", "bud", "--layers", "--isolation=chroot", base, `--tag=${IMAGE}`, "--file=infra/Dockerfile", ROOT);
  run("ip", "netns", "add", NETWORK);
  run("ip", "-n", NETWORK, "link", "set", "lo", "up");

  await up(services.redis);
  const coordinator = await up(services.coordinator);
  const worker = await up(services.worker);
  expect(worker.exec("id", "-u")).toBe(`${IMAGE_USER}`);
  expect(worker.child.stderr).toContain('"target":"native"');

  const token = readFileSync(join(volumes, "ledger/token"), "utf8").trim();
  const remote = ["mfleet", ...MAIN_JOB_ARGS, "--server", "http://127.0.0.1:8080"];
  expectMainJobFactors(coordinator.exec("env", `MFLEET_TOKEN=${token}`, ...remote));
  expect(() => coordinator.exec(...remote)).toThrow(/token/i);
  expectMainJobFactors(worker.exec("mfleet", ...MAIN_JOB_ARGS, "--device", "gpu"));
});
