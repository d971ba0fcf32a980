/** The routes, and what stands in front of them. A route is the operator's alone unless `roles.ts` says otherwise. */
import { fileURLToPath } from "node:url";
import cookie from "@fastify/cookie";
import helmet from "@fastify/helmet";
import staticFiles from "@fastify/static";
import type { Engine } from "@mfleet/engine";
import fastify, { type FastifyBaseLogger, type FastifyInstance, LogController } from "fastify";
import { serializerCompiler, validatorCompiler } from "fastify-type-provider-zod";
import type { Coordinator } from "../coordinator.ts";
import { enforceRoles, identifyCallers, openToAnyone, refuseForeignPages } from "./access.ts";
import { alertRoutes } from "./alert-routes.ts";
import { batchRoutes } from "./batch-routes.ts";
import { readJsonBodies } from "./bodies.ts";
import { Callers } from "./callers.ts";
import { answerError, HttpError } from "./errors.ts";
import { eventRoutes } from "./event-routes.ts";
import { exponentRoutes } from "./exponent-routes.ts";
import { feedRoutes } from "./feed-routes.ts";
import { fleetRoutes } from "./fleet-routes.ts";
import { gimpsExportRoutes, gimpsUploadRoutes } from "./gimps-routes.ts";
import { healthRoutes } from "./health-routes.ts";
import { joinPage } from "./join-page.ts";
import { keyRoutes } from "./key-routes.ts";
import { readLetters } from "./letters.ts";
import { measureRequests, metricRoutes } from "./metrics.ts";
import { describeRoutes, serveDescription } from "./openapi.ts";
import { proofRoutes } from "./proof-routes.ts";
import { queueBoard } from "./queue-board.ts";
import { limitRequests } from "./rate-limits.ts";
import { resultRoutes } from "./result-routes.ts";
import { API_PREFIX } from "./route-parts.ts";
import { searchRoutes } from "./search-routes.ts";
import { selectionRoutes } from "./selection-routes.ts";
import { sessionRoutes } from "./session-routes.ts";
import { importRoutes, sourceRoutes } from "./source-routes.ts";
import { workRoutes } from "./work-routes.ts";

export interface AppOptions {
  readonly coordinator: Coordinator;
  /** For the batches that are answered at once. It is called on each use, and the caller closes the engine. */
  readonly engine: () => Promise<Engine>;
  readonly token?: string | undefined;
  readonly log: FastifyBaseLogger;
  readonly maxBodyBytes?: number | undefined;
  /** From one key, or else one address; 0 lifts the limit. */
  readonly requestsPerMinute?: number | undefined;
  /** The addresses and subnets whose `X-Forwarded-*` headers are believed. */
  readonly trustedProxy?: readonly string[] | undefined;
}

const DEFAULT_MAX_BODY_BYTES = 8 * 1024 * 1024;
/** A file is read as it arrives, in flat memory. A `maxBodyBytes` that is given holds for files too. */
const DEFAULT_MAX_FILE_BYTES = 1024 ** 3;
const DEFAULT_REQUESTS_PER_MINUTE = 6000;
/** For the whole of a request to arrive, so that a stalled upload does not hold its connection for ever. */
const REQUEST_TIMEOUT_MS = 300_000;

/** Nothing loads from elsewhere, and nothing presumes TLS: a LAN reaches this over plain http. */
const SECURITY_HEADERS = {
  contentSecurityPolicy: {
    // Bull Board and Swagger UI set styles inline.
    directives: { styleSrc: ["'self'", "'unsafe-inline'"], fontSrc: ["'self'"], upgradeInsecureRequests: null },
  },
  strictTransportSecurity: false,
  crossOriginOpenerPolicy: false,
  originAgentCluster: false,
};

export async function buildApp(options: AppOptions): Promise<FastifyInstance> {
  const { coordinator, engine, token, requestsPerMinute = DEFAULT_REQUESTS_PER_MINUTE } = options;
  const app = fastify({
    loggerInstance: options.log,
    // Fastify's own lines would hold each URL, and one a request would bury the rest of the log.
    logController: new LogController({ disableRequestLogging: true }),
    bodyLimit: options.maxBodyBytes ?? DEFAULT_MAX_BODY_BYTES,
    requestTimeout: REQUEST_TIMEOUT_MS,
    trustProxy: options.trustedProxy ? [...options.trustedProxy] : false,
    forceCloseConnections: true,
    routerOptions: { maxParamLength: 1000, ignoreTrailingSlash: true },
    frameworkErrors: answerError,
  });
  app.setValidatorCompiler(validatorCompiler);
  app.setSerializerCompiler(serializerCompiler);
  app.setErrorHandler(answerError);
  app.setNotFoundHandler(async ({ method }) => {
    throw new HttpError(404, `no route takes a ${method} at this path: /docs lists them`);
  });
  readJsonBodies(app);
  const processMetrics = measureRequests(app);

  await app.register(helmet, SECURITY_HEADERS);
  await app.register(cookie, { secret: token });
  app.addHook("onRequest", refuseForeignPages(token));
  const callers = new Callers(token, coordinator.keys.store);
  identifyCallers(app, callers);
  if (requestsPerMinute > 0) await limitRequests(app, requestsPerMinute);
  enforceRoles(app, callers);

  await describeRoutes(app);
  await openToAnyone(app, async (open) => {
    await serveDescription(open);
    await open.register(healthRoutes, { coordinator });
    await open.register(joinPage);
    await open.register(staticFiles, { root: fileURLToPath(new URL("dashboard", import.meta.url)), wildcard: false });
  });

  await app.register(async (live) => {
    live.addHook("onRequest", async (_, reply) => void reply.header("cache-control", "no-store"));
    await live.register(sessionRoutes, { prefix: API_PREFIX, callers });
    await live.register(metricRoutes, { coordinator, processMetrics });
    await live.register(queueBoard, { coordinator });
    await live.register(apiRoutes, { prefix: API_PREFIX, coordinator, engine, maxBodyBytes: options.maxBodyBytes });
  });
  return app;
}

async function apiRoutes(
  api: FastifyInstance,
  options: Pick<AppOptions, "coordinator" | "engine" | "maxBodyBytes">,
): Promise<void> {
  const { coordinator, maxBodyBytes: maxFileBytes = DEFAULT_MAX_FILE_BYTES } = options;
  api.addHook("preValidation", readLetters);
  await api.register(searchRoutes, { coordinator });
  await api.register(resultRoutes, { coordinator });
  await api.register(exponentRoutes, { coordinator });
  await api.register(gimpsUploadRoutes, { coordinator, maxFileBytes });
  await api.register(selectionRoutes, { coordinator, maxFileBytes });
  await api.register(importRoutes, { coordinator, maxFileBytes });
  await api.register(proofRoutes, { coordinator, maxBodyBytes: options.maxBodyBytes });
  await api.register(sourceRoutes, { coordinator });
  await api.register(gimpsExportRoutes, { coordinator });
  await api.register(feedRoutes, { coordinator });
  await api.register(fleetRoutes, { coordinator });
  await api.register(alertRoutes, { coordinator });
  await api.register(keyRoutes, { coordinator });
  await api.register(workRoutes, { coordinator });
  await api.register(batchRoutes, { engine: options.engine });
  await api.register(eventRoutes, { coordinator });
}
