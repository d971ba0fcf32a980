import { afterAll, expect, test } from "vitest";
import { removeScratchDirs } from "../testing/mfleet.ts";
import { composeConfig } from "./testing/compose.ts";

const MAIN = "docker-compose.yml";
const WORKER_ONLY = "infra/compose/worker.yml";
const JOIN = { MFLEET_REDIS: "rediss://worker:secret@hub:6380" };

afterAll(removeScratchDirs);

// Compose 1 prints a port as one string and Compose 2 as an object.
const ports = (service) => JSON.stringify(service.ports ?? []);

test("with no editing, three services restart, are health-checked, and publish only the API, on loopback", () => {
  const { services } = composeConfig([MAIN]);
  const { redis, coordinator, worker } = services;
  expect(Object.keys(services).sort()).toEqual(["coordinator", "redis", "worker"]);
  for (const service of Object.values(services)) {
    expect(service).toMatchObject({ restart: "unless-stopped", healthcheck: { test: expect.any(Array) } });
  }
  expect(ports(coordinator)).toContain("127.0.0.1");
  expect([ports(redis), ports(worker)]).toEqual(["[]", "[]"]);
  expect(coordinator.environment.MFLEET_TOKEN).toBe("");
  expect(JSON.stringify(coordinator.volumes)).toMatch(/ledger.*\/data/);
  expect(worker.container_name, "a fixed name would prevent --scale").toBeUndefined();
  expect(JSON.stringify(worker.volumes)).not.toMatch(/coordinator|tls|ledger/);
});

test("the settings of alerts reach the coordinator, and no other service", () => {
  const names = ["WEBHOOK", "FORMAT", "COMMAND", "EVENTS", "NAME", "MIN_K"];
  const settings = Object.fromEntries(names.map((name) => [`MFLEET_ALERT_${name}`, `the ${name}`]));
  const { coordinator, ...others } = composeConfig([MAIN], settings).services;
  expect(coordinator.environment).toMatchObject(settings);
  expect(JSON.stringify(others)).not.toContain("ALERT");
});

test.each([MAIN, WORKER_ONLY])("the GPU overlays fit %s, and demand a card", (base) => {
  const nvidia = composeConfig([base, "infra/compose/nvidia.yml"], JOIN).services.worker;
  expect(nvidia.environment).toMatchObject({ MFLEET_DEVICE: "all", MFLEET_REQUIRE_GPU: "1" });
  // Docker Desktop may have no runtime of NVIDIA's, and has no graphics driver to mount.
  expect(nvidia.runtime).toBeUndefined();
  const [{ driver, capabilities }] = nvidia.deploy.resources.reservations.devices;
  expect([driver, capabilities]).toEqual(["nvidia", ["gpu", "compute", "utility"]]);

  const dri = composeConfig([base, "infra/compose/dri.yml"], { ...JOIN, RENDER_GID: "105" }).services.worker;
  expect(dri).toMatchObject({
    group_add: ["105"],
    environment: { MFLEET_REQUIRE_GPU: "1", RUSTICL_ENABLE: "radeonsi,iris" },
  });
  expect(JSON.stringify(dri.devices)).toContain("/dev/dri");
});

test("for remote workers only the TLS port is published", () => {
  const { redis } = composeConfig([MAIN, "infra/compose/remote.yml"], { REDIS_TLS_HOST: "hub" }).services;
  expect(ports(redis)).toContain("6380");
  expect(ports(redis)).not.toContain("6379");
});

test("a file that needs a setting names it", () => {
  expect(() => composeConfig([WORKER_ONLY])).toThrow("rediss://worker:PASSWORD@HOST:6380");
});
