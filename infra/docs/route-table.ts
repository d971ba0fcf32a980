/** The manual's table of routes, from the OpenAPI document that a coordinator serves. */
import { openCoordinator } from "@mfleet/coordinator";
import { openEngine } from "@mfleet/engine";
import pino from "pino";
import { buildApp } from "../../apps/coordinator/src/http/app.ts";
import { API_PREFIX } from "../../apps/coordinator/src/http/route-parts.ts";
import { code, table, text } from "./markdown.ts";

interface Operation {
  readonly summary: string;
  readonly parameters?: readonly { readonly in: string; readonly name: string }[];
}

type Paths = Record<string, Record<string, Operation>>;

async function openApiPaths(): Promise<Paths> {
  const engine = await openEngine({ device: "cpu", threads: 1 });
  const coordinator = await openCoordinator({ engine });
  const app = await buildApp({ coordinator, engine: async () => engine, log: pino({ level: "silent" }) });
  const { paths } = (await app.inject("/docs/json")).json<{ paths: Paths }>();
  for (const part of [app, coordinator, engine]) await part.close();
  return paths;
}

function routeRow(method: string, path: string, { summary, parameters = [] }: Operation): string[] {
  const query = parameters.filter((parameter) => parameter.in === "query").map(({ name }) => name);
  const route = `${method.toUpperCase()} ${path.slice(API_PREFIX.length).replace(/\{(\w+)\}/g, ":$1")}`;
  return [code(query.length > 0 ? `${route}?${query.join("&")}` : route), text(summary)];
}

export async function routeTable(): Promise<string> {
  const rows = Object.entries(await openApiPaths())
    .filter(([path]) => path.startsWith(API_PREFIX))
    .flatMap(([path, methods]) => Object.entries(methods).map(([method, about]) => routeRow(method, path, about)));
  return table(["Route and query", "What it does"], rows);
}
