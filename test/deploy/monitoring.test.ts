import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { parse } from "yaml";
import { killChildren } from "../testing/child.ts";
import { removeScratchDirs, scratchDir, startServer } from "../testing/mfleet.ts";
import { until } from "../testing/until.ts";
import { composeConfig, ROOT } from "./testing/compose.ts";

const FILES = ["docker-compose.yml", "infra/compose/monitoring.yml"];
const SECRETS = { MFLEET_METRICS_KEY: "a-key", MFLEET_GRAFANA_PASSWORD: "a-password" };

const read = (path) => readFileSync(join(ROOT, "infra", path), "utf8");
const [job] = parse(read("prometheus/prometheus.yml")).scrape_configs;
const { rules } = parse(read("prometheus/alerts.yml")).groups[0];
const { panels } = JSON.parse(read("grafana/dashboards/mfleet.json"));
const panelQueries = panels.flatMap(({ targets }) => targets.map(({ expr }) => expr));

afterAll(async () => {
  await killChildren();
  removeScratchDirs();
});

function promtool(args, input = "") {
  const options = { cwd: join(ROOT, "infra/prometheus"), input, encoding: "utf8" };
  const { status, stdout, stderr, error } = spawnSync(join(ROOT, ".cache/promtool/promtool"), args, options);
  if (error) throw error;
  return { status, output: stdout + stderr };
}

function expectToPass(...args) {
  const { status, output } = promtool(args);
  expect(status, output).toBe(0);
}

test("promtool accepts the rules, and each is shown to fire", () => {
  expectToPass("check", "rules", "--lint-fatal", "alerts.yml");
  expectToPass("test", "rules", "alerts.test.yml");
  for (const { alert } of rules) expect(read("prometheus/alerts.test.yml")).toContain(`alertname="${alert}"`);
});

test("promtool accepts the configuration, and the board's queries", () => {
  const dir = scratchDir();
  const [config, key, board] = ["prometheus.yml", "key", "board.json"].map((name) => join(dir, name));
  cpSync(join(ROOT, "infra/prometheus"), dir, { recursive: true });
  writeFileSync(key, "a-key");
  writeFileSync(config, read("prometheus/prometheus.yml").replace(job.authorization.credentials_file, key));
  expectToPass("check", "config", config);

  const asRules = panelQueries.map((expr, n) => ({ record: `q${n}`, expr: expr.replace("$__rate_interval", "2m") }));
  writeFileSync(board, JSON.stringify({ groups: [{ name: "board", rules: asRules }] }));
  expectToPass("check", "rules", board);
});

test("a viewer's key scrapes every metric and label that the rules and the board name", async () => {
  const server = await startServer({ args: ["--device", "cpu", "--threads", "1"], env: { MFLEET_TOKEN: "secret" } });
  const { key } = await server.json("/keys", { name: "prometheus", role: "viewer" });
  const exponents = { from: "100000007", to: "100000007" };
  await server.json("/searches", { kind: "factor", name: 'a "b"\\\n', exponents, bits: { from: 90, to: 91 } });
  await until("a worker", async () => (await server.json("/workers")).total > 0);
  const text = await (await fetch(`${server.url}/metrics`, { headers: { authorization: `Bearer ${key}` } })).text();
  expect((await fetch(`${server.url}/metrics`)).status).toBe(401);
  // Its other remarks are on style, such as "days" for a unit.
  expect(promtool(["check", "metrics"], text).output).not.toContain("error");

  const queries = [...rules.map(({ expr }) => expr), ...panelQueries].join("\n");
  const selectors = [...queries.matchAll(/\b((?:mfleet|nodejs|process)_\w+)(?:\{(\w+)=~?"(.*?)"\})?/g)];
  expect(selectors.length).toBeGreaterThan(rules.length + panels.length);
  for (const [selector, name, label, values] of selectors) {
    const series = text.split("\n").filter((line) => line.split(/[{ ]/)[0] === name);
    expect(series, selector).not.toEqual([]);
    if (label === "job") expect(values).toBe(job.job_name);
    else for (const value of values?.split("|") ?? []) expect(series.join(), selector).toContain(`${label}="${value}"`);
  }
});

test("the overlay pins its images, publishes on loopback, and keeps Prometheus from the workers", () => {
  const { prometheus, grafana, coordinator, worker } = composeConfig(FILES, SECRETS).services;
  for (const service of [prometheus, grafana]) {
    expect(service.image).toMatch(/:v?\d+\.\d+\.\d+$/);
    expect(JSON.stringify(service.ports)).toContain("127.0.0.1");
    expect(Object.keys(service.networks)).toEqual(["monitoring"]);
  }
  expect(Object.keys(coordinator.networks)).toEqual(["default", "monitoring"]);
  expect(JSON.stringify(worker)).not.toMatch(/monitoring|a-key/);
  expect(prometheus.entrypoint.at(-1)).toContain(`>${job.authorization.credentials_file} `);
  const [{ uid }] = parse(read("grafana/datasources/prometheus.yml")).datasources;
  expect(new Set(panels.map(({ datasource }) => datasource.uid))).toEqual(new Set([uid]));

  const withHttps = composeConfig([...FILES, "infra/compose/https.yml"], { ...SECRETS, MFLEET_DOMAIN: "hub" });
  expect(Object.keys(withHttps.services.coordinator.networks).sort()).toEqual(["default", "front", "monitoring"]);
});

test.each(Object.keys(SECRETS))("the overlay has no default for %s", (name) => {
  expect(() => composeConfig(FILES, { ...SECRETS, [name]: "" })).toThrow("set it to");
});
